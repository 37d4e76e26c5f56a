// Structure features: where each support, mention and name stands in relation to the subject's home.
// structure_features.h names them.
#pragma once

#include "columns.h"
#include "mentions.h"
#include "routes.h"

namespace qagn {

// Appends one record's rows to support_features, node_features, name_features and name_evidence.
void append_features(const Passage& passage, const Phrases& names, const std::vector<Mention>& nodes,
                     const std::vector<Link>& links, const Routes& routes, Columns& out);

}  // namespace qagn
