// Sentences, and a span of a text with the sentence that holds it. Places count code points.
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

namespace qagn {

struct Quote {
  std::string_view text, sentence;  // of a very long sentence, the part near the span
};

Quote quote(std::string_view text, int64_t start, int64_t end);

// The start and end of each.
std::vector<std::pair<int32_t, int32_t>> sentences(std::string_view text);

}  // namespace qagn
