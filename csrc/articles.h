// Cuts a text in which several documents were joined back into them, as the graph links one topic to a support.
#pragma once

#include <string_view>
#include <vector>

namespace qagn {

// A new one starts at a sentence that introduces another name ("Velmor is a town"), or that opens with one after a
// blank line. Only the ASCII spaces around the parts are left out.
std::vector<std::string_view> split_articles(std::string_view text);

}  // namespace qagn
