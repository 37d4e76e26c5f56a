#include "mentions.h"

#include <algorithm>
#include <map>

#include "coreference.h"

namespace qagn {
namespace {

bool in_text_order(const Mention& a, const Mention& b) {
  return a.span.begin != b.span.begin ? a.span.begin < b.span.begin : a.span.end > b.span.end;
}

// Another system's mentions as references. One that two chains claim is left out, and one that is an exact mention
// but for its article or possessive ending is cut down to that.
std::vector<Reference> given_references(const Chains::value_type& mentions, const Tokens& tokens,
                                        const std::vector<Mention>& exact) {
  IdTable exact_spans, chains;
  for (const Mention& node : exact) exact_spans.number(pair_key(node.span.begin, node.span.end));
  std::map<std::pair<int32_t, int32_t>, int32_t> owners;  // by start, then longest first
  for (const auto& mention : mentions) {
    const auto place = [&](auto&& before) {
      return static_cast<int32_t>(std::partition_point(tokens.begin(), tokens.end(), before) - tokens.begin());
    };
    const Span whole{place([&](const Token& t) { return t.end <= mention[0]; }),
                     place([&](const Token& t) { return t.start < mention[1]; })};
    if (whole.size() <= 0) continue;
    const int32_t article = tokens[whole.begin].is(kArticle);
    const int32_t ending =
        whole.size() > 2 && tokens[whole.end - 2].is(kQuote) && tokens[whole.end - 1].is(kFunction) ? 2 : 0;
    Span span = whole;
    for (const Span form :
         {Span{whole.begin + article, whole.end - ending}, Span{whole.begin, whole.end - ending}, whole})
      if (exact_spans.find(pair_key(form.begin, form.end)) != IdTable::kAbsent) span = form;
    int32_t& owner = owners.try_emplace({span.begin, -span.end}, mention[2]).first->second;
    if (owner != mention[2]) owner = -1;
  }
  std::vector<Reference> references;
  for (const auto& [span, owner] : owners)
    if (owner >= 0) references.push_back({{span.first, -span.second}, chains.number(owner)});
  return references;
}

// Joins one support's exact mentions, nodes[first:], into chains, and adds the other members of each chain
// that exactly one entity claims.
void add_chains(const Passage& passage, int32_t support, int32_t first, const std::vector<Reference>& references,
                Mentions& mentions) {
  const Tokens& tokens = passage.supports[support];
  std::vector<Mention>& nodes = mentions.nodes;

  struct Claim {
    int32_t entity = -1, members = 0, exact_members = 0, id = -1;
    bool contested = false;
  };
  std::vector<Claim> claims(references.size());
  std::vector<int32_t> node_of(references.size(), -1);
  for (int32_t r = 0, next = first; r < count(references); ++r) {
    const Span span = references[r].span;
    // References leave out a leading article, which a name may have: The Who.
    const int32_t earliest = span.begin - (span.begin > 0 && tokens[span.begin - 1].is(kArticle));
    while (next < count(nodes) && nodes[next].span.begin < earliest) ++next;
    for (int32_t n = next; n < count(nodes) && nodes[n].span.begin <= span.begin; ++n)
      if (nodes[n].span.end == span.end) node_of[r] = n;
    Claim& claim = claims[references[r].chain];
    ++claim.members;
    if (node_of[r] < 0) continue;
    claim.contested |= claim.entity >= 0 && claim.entity != nodes[node_of[r]].entity;
    claim.entity = nodes[node_of[r]].entity;
    ++claim.exact_members;
  }

  const int32_t exact_end = count(nodes);
  for (int32_t r = 0; r < count(references); ++r) {
    Claim& claim = claims[references[r].chain];
    if (claim.entity < 0 || (claim.contested ? claim.exact_members : claim.members) < 2) continue;
    if (claim.id < 0) claim.id = mentions.chains++;
    if (node_of[r] >= 0)
      nodes[node_of[r]].chain = claim.id;
    else if (!claim.contested)
      nodes.push_back({support, references[r].span, claim.entity, false, claim.id});
  }
  std::inplace_merge(nodes.begin() + first, nodes.begin() + exact_end, nodes.end(), in_text_order);
}

}  // namespace

Mentions find_mentions(const Passage& passage, const Phrases& names, bool coreference,
                       const std::optional<Chains>& given) {
  Mentions mentions;
  std::vector<Mention>& nodes = mentions.nodes;
  nodes.reserve(128);
  for (int32_t support = 0; support < count(passage.supports); ++support) {
    const int32_t first = count(nodes);
    names.find(passage.supports[support], [&](int32_t entity, Span span) {
      if (count(nodes) >= kMostMentions) throw LimitError(kMostMentions, "mentions");
      nodes.push_back({support, span, entity, true});
    });
    std::sort(nodes.begin() + first, nodes.end(), in_text_order);
    if (coreference && count(nodes) > first) {
      const Tokens& tokens = passage.supports[support];
      const std::vector<Reference> references =
          given ? given_references(given->at(support), tokens, {nodes.begin() + first, nodes.end()})
                : find_references(tokens, passage.topics[support], passage.vocabulary);
      add_chains(passage, support, first, references, mentions);
    }
    if (count(nodes) > kMostMentions) throw LimitError(kMostMentions, "mentions");
  }
  return mentions;
}

}  // namespace qagn
