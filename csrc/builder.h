// Turns a record into its rows of every column.
#pragma once

#include "columns.h"
#include "passage.h"

namespace qagn {

// Makes out.parts. Throws LimitError, and then leaves `out` as it was.
void append_graph(const Record& record, Columns& out);

// Appends the start and end of the span in code points, which are 0 for an empty one.
void append_characters(const Tokens& tokens, Span span, Columns::Indices& column);

// Appends one row of kWordHashes.
void append_hashes(const Word& word, Columns::Hashes& column);

// Appends a row for each of the first `most` words, and returns how many it appended.
int32_t append_words(const Tokens& tokens, const Vocabulary& vocabulary, int32_t most, Columns::Hashes& column);

}  // namespace qagn
