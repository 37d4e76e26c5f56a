// A link runs from a support to another whose topic it mentions.
#pragma once

#include <vector>

#include "passage.h"

namespace qagn {

struct Link {
  int32_t source, target;
  Span anchor;     // the best mention of the topic in the source
  float strength;  // in (0, 1]: how much of the topic's name the anchor gives
};

// A link this strong counts as a hop.
constexpr float kSureLink = 0.5f;

// At most one link for each pair of supports, sorted by source.
std::vector<Link> find_links(const Passage& passage);

}  // namespace qagn
