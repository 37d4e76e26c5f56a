// Structure features: where each support, mention and name stands in relation to the subject's home.
// Each lies in [0, 1] and is stored as a byte.
#pragma once

#include "graphs.h"
#include "mentions.h"
#include "routes.h"

namespace qagn {

// Appends one record's rows to support_features, node_features, name_features and name_evidence.
void append_features(const Passage& passage, const Phrases& names, const std::vector<Mention>& nodes,
                     const std::vector<Link>& links, const Routes& routes, Graphs& out);

}  // namespace qagn
