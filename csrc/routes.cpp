#include "routes.h"

#include <algorithm>
#include <tuple>

namespace qagn {
namespace {

constexpr int32_t kOpeningTokens = 30;
constexpr float kHopDecay = 0.45f;

// Loose word overlap, since the query's "dan clark" may be the text's "Daniel Gregory Clark".
void score_as_home(const Passage& passage, const std::vector<Mention>& nodes, int32_t subject, Routes& routes) {
  // A stem weighs what the subject gives it. Function words count a little: a title may have nothing else.
  std::vector<float> wanted(passage.vocabulary.stem_count());
  float total = 0;
  for (const Token& token : passage.subject()) {
    if (token.is(kPunctuation) || wanted[token.stem] > 0) continue;
    total += wanted[token.stem] = token.is_content() ? 0.5f + passage.weight(token) : 0.1f;
  }
  if (total == 0) return;

  std::vector<int32_t> seen_in(wanted.size(), -1);
  for (int32_t support = 0; support < count(passage.supports); ++support) {
    const Tokens& tokens = passage.supports[support];
    float opening = 0, anywhere = 0, topic = 0;
    for (int32_t i = 0; i < count(tokens); ++i) {
      const int32_t stem = tokens[i].stem;
      if (wanted[stem] == 0 || seen_in[stem] == support) continue;
      seen_in[stem] = support;
      anywhere += wanted[stem] / total;
      opening += wanted[stem] / total * kOpeningTokens / (kOpeningTokens + i);
    }
    if (anywhere < 0.2f) continue;
    for (const Alias& alias : passage.topics[support].aliases) {
      float shared = 0, extra = 0;
      for (int i = 0; i < alias.size; ++i) {
        shared += wanted[alias.words[i]->stem];
        if (wanted[alias.words[i]->stem] == 0) extra += passage.weight(*alias.words[i]);
      }
      topic = std::max(topic, alias.trust * std::min(shared, total) / (total + 0.5f * extra));
    }
    routes.to[support].subject_score = 0.3f * topic + 0.4f * opening + 0.1f * anywhere;
  }

  int32_t last_support = -1;
  for (const Mention& node : nodes) {
    if (node.entity != subject || !node.exact || node.support == last_support) continue;
    last_support = node.support;
    routes.to[node.support].subject_score += 0.2f * 8 / (8 + node.span.begin);
  }
}

// Ties are broken by content, never by place, so that the order of supports can't matter.
bool precedes(const Passage& passage, int32_t a, int32_t b) {
  const auto& [left, right] = std::tie(passage.supports[a], passage.supports[b]);
  return std::lexicographical_compare(
      left.begin(), left.end(), right.begin(), right.end(), [&](const Token& x, const Token& y) {
        return std::tie(passage.vocabulary[x].hash, x.capital) < std::tie(passage.vocabulary[y].hash, y.capital);
      });
}

int32_t choose_home(const Passage& passage, const Routes& routes) {
  int32_t home = -1;
  float best = 0;
  for (int32_t support = 0; support < count(routes.to); ++support) {
    const Route& route = routes.to[support];
    if (route.subject_score == 0) continue;
    // Among namesakes, the home is where links start.
    const float score = route.subject_score + 0.1f * (route.links_out + 1) / (route.links_out + route.links_in + 3);
    if (score > best || (score == best && precedes(passage, support, home))) home = support, best = score;
  }
  return home;
}

bool is_better(const Passage& passage, const Route& route, const Route& known) {
  if (route.strength != known.strength) return route.strength > known.strength;
  const auto place = [](const Route& r) { return std::make_tuple(r.first->anchor.begin, r.last->anchor.begin); };
  if (place(route) != place(known)) return place(route) < place(known);
  return precedes(passage, route.last->source, known.last->source);
}

void spread_flow(const std::vector<Link>& links, Routes& routes) {
  const auto pull = [](const Link& link) {
    return double{link.strength} * link.strength * 40 / (40 + link.anchor.begin);
  };
  std::vector<double> outgoing(routes.to.size(), 0.25), here(routes.to.size());
  for (const Link& link : links) outgoing[link.source] += pull(link);
  here[routes.home] = 1;
  for (int hop = 0; hop < kMostHops; ++hop) {
    std::vector<double> next(here.size());
    for (const Link& link : links)
      if (link.target != routes.home) next[link.target] += here[link.source] * pull(link) / outgoing[link.source];
    for (size_t support = 0; support < next.size(); ++support) routes.to[support].flow += next[support] / (1 << hop);
    here.swap(next);
  }
}

}  // namespace

Routes find_routes(const Passage& passage, const std::vector<Link>& links, const std::vector<Mention>& nodes,
                   int32_t subject) {
  Routes routes;
  std::vector<Route>& to = routes.to;
  to.resize(passage.supports.size());
  for (const Link& link : links) {
    to[link.source].links_out += link.strength >= kSureLink;
    to[link.target].links_in += link.strength >= kSureLink;
  }
  score_as_home(passage, nodes, subject, routes);
  routes.home = choose_home(passage, routes);
  if (routes.home < 0) return routes;

  for (const Link& link : links) {
    if (link.source == routes.home) to[link.target].direct = &link;
    if (link.target == routes.home) to[link.source].back = link.strength;
  }
  to[routes.home].hops = 0;
  to[routes.home].strength = 1;
  for (int hops = 1; hops <= kMostHops; ++hops) {
    const std::vector<Route> before = to;
    for (const Link& link : links) {
      const Route& from = before[link.source];
      if (from.hops != hops - 1) continue;
      Route route = to[link.target];
      route.hops = hops;
      route.strength = from.strength * link.strength * (hops > 1 ? kHopDecay : 1);
      route.first = hops > 1 ? from.first : &link;
      route.last = &link;
      if (link.target != routes.home && is_better(passage, route, to[link.target])) to[link.target] = route;
    }
  }
  spread_flow(links, routes);
  return routes;
}

}  // namespace qagn
