#include "links.h"

#include <algorithm>
#include <span>

namespace qagn {
namespace {

constexpr float kWeakestLink = 0.2f;
// A stem in more topic names than this points at none of them. The bound keeps links linear in the text.
constexpr int32_t kMostPostings = 24;

struct Posting {
  const Alias* alias;
  int32_t support, word, next;
  float total_weight;
};

// The topic names that hold each stem, as linked lists.
struct TopicIndex {
  std::vector<int32_t> first;
  std::vector<Posting> postings;

  explicit TopicIndex(const Passage& passage) : first(passage.vocabulary.stem_count(), -1) {
    std::vector<int32_t> sizes(first.size());
    for (int32_t support = 0; support < count(passage.topics); ++support) {
      for (const Alias& alias : passage.topics[support].aliases) {
        float total = 0;
        for (int i = 0; i < alias.size; ++i) total += passage.weight(*alias.words[i]);
        for (int i = 0; i < alias.size; ++i) {
          const int32_t stem = alias.words[i]->stem;
          if (!alias.words[i]->is_content()) continue;
          postings.push_back({&alias, support, i, first[stem], total});
          first[stem] = ++sizes[stem] > kMostPostings ? -1 : count(postings) - 1;
        }
      }
    }
  }
};

bool continues_name(const Tokens& tokens, int32_t i) {
  return i > 0 && i < count(tokens) && tokens[i].capital && tokens[i].is_content();
}

// Follows the alias rightwards from tokens[begin], which has the stem of its word `posting.word`.
Link match(const Passage& passage, int32_t source, int32_t begin, const Posting& posting) {
  const Tokens& tokens = passage.supports[source];
  const Alias& alias = *posting.alias;
  float weight = 0;
  int32_t end = begin;
  for (int32_t word = posting.word, i = begin; word < alias.size && i < count(tokens) && i - end < 3; ++i) {
    if (tokens[i].is(kPunctuation) && !tokens[i].is(kPause | kOpening | kClosing)) continue;
    if (tokens[i].stem != alias.words[word]->stem) break;
    weight += passage.weight(tokens[i]) * (tokens[i].word == alias.words[word++]->word ? 1 : 0.7f);
    end = i + 1;
  }
  float strength = alias.trust * weight / posting.total_weight;
  const bool name_in_lower_case = alias.size > 1 && passage.topics[posting.support].proper &&
                                  alias.words[posting.word]->capital && !tokens[begin].capital;
  if (name_in_lower_case) strength *= 0.55f;
  // "New York" in "New York Times" names something else.
  if (tokens[begin].capital && (continues_name(tokens, begin - 1) || continues_name(tokens, end))) strength *= 0.55f;
  return {source, posting.support, {begin, end}, strength};
}

}  // namespace

std::vector<Link> find_links(const Passage& passage) {
  const TopicIndex index(passage);
  std::vector<Link> links;
  std::vector<int32_t> link_to(passage.supports.size(), -1), starts;
  for (int32_t source = 0; source < count(passage.supports); ++source) {
    const Tokens& tokens = passage.supports[source];
    const int32_t first_link = count(links);
    // Which tokens have postings can't be predicted, so they are listed first, with no branch.
    starts.resize(tokens.size());
    size_t found = 0;
    for (int32_t i = 0, size = count(tokens); i < size; ++i) {
      starts[found] = i;
      found += index.first[tokens[i].stem] >= 0;
    }
    for (const int32_t i : std::span(starts).first(found)) {
      for (int32_t p = index.first[tokens[i].stem]; p >= 0; p = index.postings[p].next) {
        const Posting& posting = index.postings[p];
        if (posting.support == source) continue;
        const Link link = match(passage, source, i, posting);
        if (link.strength < kWeakestLink) continue;
        int32_t& known = link_to[link.target];
        if (known < first_link) {
          known = count(links);
          links.push_back(link);
        } else if (link.strength > links[known].strength) {
          links[known] = link;
        }
      }
    }
  }
  return links;
}

}  // namespace qagn
