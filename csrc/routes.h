// Finds the subject's own support, its home, and the best route of links from there to each other support.
#pragma once

#include <vector>

#include "links.h"
#include "mentions.h"

namespace qagn {

constexpr int kMostHops = 3;

struct Route {
  float subject_score = 0;  // in [0, 1]: how much the support looks like the subject's own
  int hops = -1;            // of the best route; -1 where there is none
  float strength = 0;       // of the best route
  const Link* last = nullptr;
  const Link* first = nullptr;
  const Link* direct = nullptr;  // from the home, however weak
  float back = 0;                // the strength of a link to the home
  double flow = 0;               // the share of a random walk from the home that passes here
  int links_in = 0, links_out = 0;
};

struct Routes {
  int32_t home = -1;  // -1 where no support has a word of the subject
  std::vector<Route> to;
};

Routes find_routes(const Passage& passage, const std::vector<Link>& links, const std::vector<Mention>& nodes,
                   int32_t subject);

}  // namespace qagn
