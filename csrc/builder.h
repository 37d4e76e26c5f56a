// Turns a record into its rows of every column.
#pragma once

#include "graphs.h"
#include "passage.h"

namespace qagn {

// Throws LimitError, and then leaves `out` as it was.
void append_graph(const Record& record, bool coreference, Graphs& out);

// Appends one row of kWordHashes.
void append_hashes(const Word& word, Graphs::Hashes& column);

// Appends a row for each of the first `most` words, and returns how many it appended.
int32_t append_words(const Tokens& tokens, const Vocabulary& vocabulary, int32_t most, Graphs::Hashes& column);

}  // namespace qagn
