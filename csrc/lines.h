// What a text's line breaks did to its tokens.
#pragma once

#include <string_view>

#include "tokens.h"

namespace qagn {

// Sets Token::opens_line.
void mark_lines(std::string_view text, Tokens& tokens);

// Joins "Portu-" and "gal" where the vocabulary has the whole word, which it lacks for "well-" and "known".
void mend_broken_words(std::string_view text, const Vocabulary& vocabulary, Tokens& tokens);

}  // namespace qagn
