// What the window reader reads. docs/graph.md shows an example.
//
// A window is the text around a target, in a statement about a source. A path is a run of windows from the subject to
// a candidate, in which each window's target is the next one's source.
#pragma once

#include "columns.h"
#include "mentions.h"

namespace qagn {

// Appends one record's rows to record_readings and to the relation, window, token and path columns.
void append_windows(const Passage& passage, const Phrases& names, const std::vector<Mention>& nodes, int32_t home,
                    Columns& out);

}  // namespace qagn
