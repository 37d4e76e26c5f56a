#include "structure.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <utility>

namespace qagn {
namespace {

constexpr int32_t kWindow = 6;       // tokens each side of a mention
constexpr int32_t kLeadTokens = 40;  // of a support, where it defines its topic
constexpr int32_t kMostYears = 16;

// From 0 towards 1, and a half at `half`.
float rising(double value, float half) { return static_cast<float>(value / (value + half)); }
float falling(double value, float half) { return 1 - rising(value, half); }
float share(double part, double whole) { return whole > 0 ? static_cast<float>(part / whole) : 0; }

template <class Row>
void append_row(Columns::Bytes& column, const Row& row) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(&row);
  column.insert(column.end(), bytes, bytes + sizeof row);
}

// What the mentions of one entity add up to.
struct Tally {
  int mentions = 0, referring = 0, supports = 0, capitals = 0, nested = 0, in_longer_name = 0;
  int last_support = -1, supports_by_hops[kMostHops + 1] = {}, home_whole = 0, home_position = -1;
  double flow = 0, early_flow = 0, overlap = 0;
  float best_route = 0, best_early = 0, best_overlap = 0, best_context = 0, best_relation = 0;
  float topic = 0, topic_route = 0, beside_home_entity = 0, earliest = 0, sole_entity = 0;
};

struct SupportTally {
  int entities = 0, sole_entities = 0, home_entities = 0;
  float overlap = 0, lead_overlap = 0, topic_overlap = 0;
  bool mentions_subject = false, topic_is_candidate = false;
};

class Features {
 public:
  Features(const Passage& passage, const Phrases& names, const std::vector<Mention>& nodes,
           const std::vector<Link>& links, const Routes& routes)
      : passage_(passage),
        names_(names),
        nodes_(nodes),
        links_(links),
        routes_(routes),
        subject_(names.first_alike(count(passage.names) - 1)),
        in_home_(passage.vocabulary.stem_count()),
        home_weights_(in_home_.size()),
        word_in_home_(passage.vocabulary.size()),
        in_subject_(in_home_.size()),
        in_relation_(in_home_.size()),
        tallies_(passage.names.size()),
        supports_(passage.supports.size()) {
    for (const Token& token : passage.subject()) in_subject_[token.stem] = token.is_content();
    for (const Token& token : passage.relation) in_relation_[token.stem] = token.is_content();
    read_home();
    measure_overlaps();
    count_mentions();
  }

  void append(Columns& out) {
    append_supports(out.support_features);
    append_nodes(out.node_features);
    append_names(out.name_features);
    append_evidence(out.name_evidence);
  }

 private:
  void read_home() {
    if (routes_.home < 0) return;
    const Tokens& tokens = passage_.supports[routes_.home];
    for (int32_t i = 0; i < count(tokens); ++i) {
      word_in_home_[tokens[i].word] = true;
      if (!tokens[i].is_content()) continue;
      if (const int32_t stem = tokens[i].stem; in_home_[stem] == 0) {
        in_home_[stem] = 0.5f + 0.5f * falling(i, 20);
        home_weights_[stem] = in_home_[stem] * passage_.rarity[stem];
      }
      const int year = passage_.vocabulary[tokens[i]].spelling.year();
      if (year && count(home_years_) < kMostYears) home_years_.push_back(year);
    }
  }

  float home_weight(const Token& token) const { return home_weights_[token.stem]; }

  void measure_overlaps() {
    std::vector<float> unseen = home_weights_;  // 0 once the support has had the stem
    for (int32_t s = 0; s < count(supports_); ++s) {
      if (s == routes_.home) continue;
      const Tokens& tokens = passage_.supports[s];
      float shared = 0;
      const auto add = [&](const Token& token) { shared += std::exchange(unseen[token.stem], 0); };
      const auto lead_end = tokens.begin() + std::min(kLeadTokens, count(tokens));
      std::for_each(tokens.begin(), lead_end, add);
      supports_[s].lead_overlap = rising(shared, 2);
      std::for_each(lead_end, tokens.end(), add);
      for (const Token& token : tokens) unseen[token.stem] = home_weight(token);
      supports_[s].overlap = rising(shared / std::sqrt(count(tokens) + 10.0f), 0.3f);
      const Span topic = passage_.topics[s].span;
      supports_[s].topic_overlap = stem_share(tokens, topic, in_subject_);
    }
  }

  template <class Marks>
  float stem_share(const Tokens& tokens, Span span, const Marks& marks) const {
    float marked = 0, total = 0;
    for (int32_t i = span.begin; i < span.end; ++i) {
      total += passage_.weight(tokens[i]);
      marked += passage_.weight(tokens[i]) * marks[tokens[i].stem];
    }
    return share(marked, total);
  }

  void count_mentions() {
    for (const Mention& node : nodes_) {
      Tally& tally = tallies_[node.entity];
      ++(node.exact ? tally.mentions : tally.referring);
      if (node.support == routes_.home && tally.home_position < 0) tally.home_position = node.span.begin;
      if (tally.last_support != node.support) ++tally.supports;
      tally.last_support = node.support;
    }
    for (Tally& tally : tallies_) tally.last_support = -1;
    for (const Mention& node : nodes_) {
      Tally& tally = tallies_[node.entity];
      SupportTally& support = supports_[node.support];
      support.mentions_subject |= node.entity == subject_;
      support.topic_is_candidate |= node.entity != subject_ && is_topic(node);
      if (tally.last_support == node.support || node.entity == subject_) continue;
      tally.last_support = node.support;
      ++support.entities;
      support.sole_entities += tally.supports == 1;
      support.home_entities += tally.home_position >= 0;
    }
    for (Tally& tally : tallies_) tally.last_support = -1;
  }

  bool is_topic(const Mention& node) const {
    const Token* first = &passage_.supports[node.support][node.span.begin];
    for (const Alias& alias : passage_.topics[node.support].aliases)
      if (alias.words[0] == first && alias.words[alias.size - 1] == first + node.span.size() - 1) return true;
    return false;
  }

  void append_supports(Columns::Bytes& column) const {
    std::vector<int32_t> home_anchors;
    for (const Link& link : links_)
      if (link.source == routes_.home && link.strength >= kSureLink) home_anchors.push_back(link.anchor.begin);
    std::sort(home_anchors.begin(), home_anchors.end());

    for (int32_t s = 0; s < count(supports_); ++s) {
      const Route& route = routes_.to[s];
      const SupportTally& support = supports_[s];
      const int32_t first_anchor = route.first ? route.first->anchor.begin : 0;
      const auto rank = std::lower_bound(home_anchors.begin(), home_anchors.end(), first_anchor) - home_anchors.begin();
      const SupportFeatures row{
          .is_home = route.hops == 0,
          .one_hop = route.hops == 1,
          .two_hops = route.hops == 2,
          .subject_score = route.subject_score,
          .route_strength = route.strength,
          .direct_strength = route.direct ? route.direct->strength : 0,
          .back_strength = route.back,
          .flow = rising(route.flow, 0.15f),
          .first_link_early = route.first ? falling(first_anchor, 25) : 0,
          .first_link_rank = route.first ? falling(rank, 2) : 0,
          .first_link_in_opening = route.first && passage_.supports[routes_.home][first_anchor].sentence == 0,
          .last_link_early = route.hops > 1 ? falling(route.last->anchor.begin, 25) : 0,
          .overlap = support.overlap,
          .opening_overlap = support.lead_overlap,
          .topic_overlap = support.topic_overlap,
          .mentions_subject = support.mentions_subject,
          .topic_is_candidate = support.topic_is_candidate,
          .topic_kind = passage_.topics[s].person ? 1 : 0.5f * passage_.topics[s].proper,
          .length = rising(count(passage_.supports[s]), 100),
          .entities = rising(support.entities, 4),
          .sole_entities = rising(support.sole_entities, 2),
          .home_entities = rising(support.home_entities, 2),
          .links_in = rising(route.links_in, 2),
          .links_out = rising(route.links_out, 2),
      };
      append_row(column, row);
    }
  }

  // Whether the mention lists a neighbour that the home mentions too: "Medway, Kent".
  float beside_home_entity(int32_t n, int step) const {
    for (int32_t m = n + step, tried = 0; m >= 0 && m < count(nodes_) && tried < 3; m += step, ++tried) {
      const Mention &node = nodes_[n], &other = nodes_[m];
      if (other.support != node.support) break;
      const int32_t gap = step > 0 ? other.span.begin - node.span.end : node.span.begin - other.span.end;
      if (gap >= 0 && other.entity != node.entity && tallies_[other.entity].home_position >= 0) return falling(gap, 4);
    }
    return 0;
  }

  void append_nodes(Columns::Bytes& column) {
    std::vector<int32_t> entity_ranks(supports_.size());
    int32_t covered_to = 0;
    for (int32_t n = 0; n < count(nodes_); ++n) {
      const Mention& node = nodes_[n];
      const auto [begin, end] = node.span;
      const Tokens& tokens = passage_.supports[node.support];
      const Route& route = routes_.to[node.support];
      Tally& tally = tallies_[node.entity];

      if (n > 0 && nodes_[n - 1].support != node.support) covered_to = 0;
      const bool nested = end <= covered_to;
      covered_to = std::max(covered_to, end);
      const bool holds_next =
          n + 1 < count(nodes_) && nodes_[n + 1].support == node.support && node.span.holds(nodes_[n + 1].span);
      const auto is_name_word = [&](int32_t i) {
        return i >= 0 && i < count(tokens) && tokens[i].capital && tokens[i].is_content();
      };
      const bool capital = tokens[begin].capital;
      const bool after_name = capital && is_name_word(begin - 1), before_name = capital && is_name_word(end);
      const bool before_word = end < count(tokens) && tokens[end].is_content() && !tokens[end].capital;

      float left = 0, right = 0, relation = 0;
      for (int32_t i = std::max(0, begin - kWindow); i < begin; ++i) {
        left += home_weight(tokens[i]);
        if (in_relation_[tokens[i].stem]) raise(relation, falling(begin - i - 1, 4));
      }
      for (int32_t i = end; i < std::min(count(tokens), end + kWindow); ++i) {
        right += home_weight(tokens[i]);
        if (in_relation_[tokens[i].stem]) raise(relation, falling(i - end, 2));
      }
      const bool at_home = node.support == routes_.home, first = tally.last_support != node.support;
      const bool topic = is_topic(node);
      const float context = at_home ? 0 : rising(left + right, 1), early = falling(begin, 20);
      const float before = beside_home_entity(n, -1), after = beside_home_entity(n, 1);
      int32_t& rank = entity_ranks[node.support];

      const NodeFeatures row{
          .exact = node.exact,
          .is_subject = node.entity == subject_,
          .is_pronoun = tokens[begin].is(kPronoun),
          .early = early,
          .fairly_early = falling(begin, 100),
          .in_opening = tokens[begin].sentence == 0,
          .early_sentence = falling(tokens[begin].sentence, 2),
          .is_topic = topic,
          .inside_topic = passage_.topics[node.support].span.holds(node.span),
          .nested = nested,
          .holds_next = holds_next,
          .capital = capital,
          .after_name = after_name,
          .before_name = before_name,
          .before_word = before_word,
          .bracketed = tokens[begin].bracketed,
          .first = first,
          .entity_rank = falling(rank, 2),
          .home_words_before = at_home ? 0 : rising(left, 0.7f),
          .home_words_after = at_home ? 0 : rising(right, 0.7f),
          .near_relation = relation,
          .after_home_entity = before,
          .before_home_entity = after,
          .chained = node.chain >= 0,
      };
      append_row(column, row);

      rank += first && !nested && node.entity != subject_ && tally.home_position < 0;
      tally.last_support = node.support;
      if (node.exact) {
        tally.capitals += capital;
        tally.nested += nested;
        tally.in_longer_name += after_name || before_name;
        tally.home_whole += at_home && !nested && !after_name && !before_name;
      }
      if (at_home) continue;
      const SupportTally& support = supports_[node.support];
      const float whole = nested || after_name || before_name ? 0.3f : 1;
      if (first) {
        if (route.hops > 0) ++tally.supports_by_hops[route.hops];
        tally.flow += route.flow * whole;
        tally.early_flow += route.flow * whole * early;
        tally.overlap += support.overlap * whole;
      }
      raise(tally.best_route, route.strength * whole);
      raise(tally.best_early, route.strength * whole * early);
      raise(tally.best_overlap, support.overlap * whole);
      raise(tally.best_context, context);
      raise(tally.best_relation, relation * whole);
      raise(tally.topic, topic);
      raise(tally.topic_route, topic * route.strength);
      raise(tally.beside_home_entity, std::max(before, after));
      raise(tally.earliest, early);
      raise(tally.sole_entity, share(1, support.entities));
    }
  }

  static void raise(float& best, float value) { best = std::max(best, value); }

  int year_of(const Tokens& name) const { return name.empty() ? 0 : passage_.vocabulary[name.back()].spelling.year(); }

  // Needs no support: these serve questions that come without any.
  void append_names(Columns::Bytes& column) const {
    const int32_t candidates = count(passage_.names) - 1;
    struct Nesting {
      int inside = 0, holding = 0;
    };
    std::vector<Nesting> nesting(passage_.names.size());
    std::vector<int> names_with(passage_.vocabulary.stem_count());
    std::vector<int32_t> last_name(names_with.size(), -1);
    int distinct = 0;
    for (int32_t n = 0; n < candidates; ++n) {
      if (names_.first_alike(n) != n) continue;
      ++distinct;
      for (const Token& token : passage_.names[n]) {
        names_with[token.stem] += last_name[token.stem] != n;
        last_name[token.stem] = n;
      }
      if (count(passage_.names[n]) > 2 * kMostNameWords) continue;
      names_.find(passage_.names[n], [&](int32_t other, Span) {
        if (other != n) ++nesting[other].inside, ++nesting[n].holding;
      });
    }
    for (int32_t n = 0; n <= candidates; ++n) {
      const int32_t entity = names_.first_alike(n);
      const Tokens& name = passage_.names[n];
      int letters = 0, content = 0, relatives = 0;
      bool numeric = false;
      for (const Token& token : name) {
        letters += passage_.vocabulary[token].spelling.length();
        numeric |= passage_.vocabulary[token].spelling.is_numeric();
        content += token.is_content();
        if (token.is_content()) relatives = std::max(relatives, names_with[token.stem] - 1);
      }
      const Span all{0, count(name)};
      const NameFeatures row{
          .tokens = rising(count(name), 2),
          .letters = rising(letters, 10),
          .numeric = numeric,
          .is_year = year_of(name) > 0,
          .no_content = content == 0,
          .is_subject = entity == subject_,
          .subject_overlap = stem_share(name, all, in_subject_),
          .relation_overlap = stem_share(name, all, in_relation_),
          .inside_others = rising(nesting[entity].inside, 1),
          .holds_others = rising(nesting[entity].holding, 1),
          .relatives = rising(relatives, 1),
          .rivals = rising(distinct, 15),
      };
      append_row(column, row);
    }
  }

  void append_evidence(Columns::Bytes& column) const {
    double most_flow = 0, most_overlap = 0;
    for (int32_t n = 0; n < count(tallies_); ++n) {
      if (n == subject_ || tallies_[n].home_position >= 0) continue;
      most_flow = std::max(most_flow, tallies_[n].flow);
      most_overlap = std::max(most_overlap, tallies_[n].overlap);
    }
    for (int32_t n = 0; n < count(tallies_); ++n) {
      const Tally& tally = tallies_[names_.first_alike(n)];
      const Tokens& name = passage_.names[n];
      int content = 0, words_in_home = 0;
      float best_stem = 0;
      for (const Token& token : name) {
        content += token.is_content();
        words_in_home += token.is_content() && word_in_home_[token.word];
        raise(best_stem, home_weight(token));
      }
      const int year = year_of(name);
      float near_year = 0;
      if (year)
        for (const int other : home_years_) raise(near_year, falling(std::abs(year - other), 8));
      const bool dated = year && !home_years_.empty();
      const int since = dated ? year - home_years_[0] : 0;

      const EvidenceFeatures row{
          .unmentioned = tally.mentions == 0,
          .mentions = rising(tally.mentions, 3),
          .references = rising(tally.referring, 2),
          .supports = rising(tally.supports, 2),
          .support_share = share(tally.supports, count(supports_)),
          .capital_share = share(tally.capitals, tally.mentions),
          .nested_share = share(tally.nested, tally.mentions),
          .longer_name_share = share(tally.in_longer_name, tally.mentions),
          .in_home = tally.home_position >= 0,
          .whole_in_home = tally.home_whole > 0,
          .one_hop_supports = rising(tally.supports_by_hops[1], 1),
          .two_hop_supports = rising(tally.supports_by_hops[2], 2),
          .flow = rising(tally.flow, 0.2f),
          .early_flow = rising(tally.early_flow, 0.1f),
          .relative_flow = share(tally.flow, most_flow),
          .relative_overlap = share(tally.overlap, most_overlap),
          .best_route = tally.best_route,
          .best_early_route = tally.best_early,
          .best_overlap = tally.best_overlap,
          .best_context = tally.best_context,
          .best_near_relation = tally.best_relation,
          .is_topic = tally.topic,
          .topic_route = tally.topic_route,
          .beside_home_entity = tally.beside_home_entity,
          .earliest = tally.earliest,
          .sole_entity = tally.sole_entity,
          .stems_in_home = stem_share(name, {0, count(name)}, in_home_),
          .words_in_home = share(words_in_home, content),
          .best_stem_in_home = best_stem,
          .last_stem_in_home = name.empty() ? 0 : in_home_[name.back().stem],
          .near_year = near_year,
          .years_since = dated ? 0.55f + (since < 0 ? -0.45f : 0.45f) * rising(std::abs(since), 20) : 0,
      };
      append_row(column, row);
    }
  }

  const Passage& passage_;
  const Phrases& names_;
  const std::vector<Mention>& nodes_;
  const std::vector<Link>& links_;
  const Routes& routes_;
  const int32_t subject_;
  std::vector<float> in_home_;       // by stem: 0, or more the earlier the home has it
  std::vector<float> home_weights_;  // the same, times the stem's rarity
  std::vector<uint8_t> word_in_home_, in_subject_, in_relation_;
  std::vector<int> home_years_;
  std::vector<Tally> tallies_;
  std::vector<SupportTally> supports_;
};

}  // namespace

void append_features(const Passage& passage, const Phrases& names, const std::vector<Mention>& nodes,
                     const std::vector<Link>& links, const Routes& routes, Columns& out) {
  Features(passage, names, nodes, links, routes).append(out);
}

}  // namespace qagn
