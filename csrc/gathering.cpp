#include "gathering.h"

#include <algorithm>
#include <utility>

namespace qagn {
namespace {

// The sizes and weights here were chosen by coordinate search, for the share of needed passages that are gathered.
// Weights are in the units of inverse document frequency, in which the rarest word has about 9.

struct Hop {
  int chains;      // how many are extended
  int new_linked;  // how many linked passages each may add
  int room;        // how many passages there may be after it
};
constexpr Hop kHops[] = {{5, 9, 42}, {2, 3, 47}, {1, 2, kMostGathered}};
constexpr int kPool = 100, kSeeds = 15, kNamedSeeds = 8, kNamesakes = 3, kNamedChains = 4, kTitlesOfANamedChain = 2;
constexpr int64_t kMostHoldersOfAName = 300, kMostHoldersOfAPart = 40;
constexpr float kStepCost = 11, kOwnerBonus = 4;

struct Scored {
  float score;
  int32_t id;

  bool operator<(const Scored& other) const { return score > other.score || (score == other.score && id < other.id); }
};

void keep_best(std::vector<Scored>& scored, int most) {
  const auto middle = scored.begin() + std::min(most, count(scored));
  std::nth_element(scored.begin(), middle, scored.end());
  scored.erase(middle, scored.end());
  std::sort(scored.begin(), scored.end());
}

// The passages with the highest scores above zero, best first.
std::vector<Scored> best_of(View<float> scores, int most) {
  std::vector<Scored> best;
  float least = 0;
  for (int32_t passage = 0; passage < scores.size; ++passage) {
    if (scores[passage] <= least) continue;
    best.push_back({scores[passage], passage});
    if (count(best) < 3 * most) continue;
    std::nth_element(best.begin(), best.begin() + most - 1, best.end());
    best.resize(most);
    least = best.back().score;
  }
  keep_best(best, most);
  return best;
}

// How likely the handle is to lead to the next passage that the question needs.
float strength_of(const Handle& handle, const Reading& source, const QuestionTerms& question) {
  const WordSet subject = source.sentences[0].exact | source.in_own_name;
  const float in_sentence = gain(question, source.sentences[handle.sentence], subject);
  const float nearby = gain(question, source.between(handle.position - 3, handle.position + 3), subject);
  const float earliness = 10.f / (10 + handle.position);
  float strength = rarity_of(question, handle) + 0.1f * in_sentence + 0.3f * nearby + 2 * earliness;
  if (handle.role == Role::kRun)
    strength += 4;
  else if (handle.role <= Role::kCapitalWord)
    strength -= 2;
  else if (handle.role != Role::kDoubtfulMention)
    strength += 2;
  if (handle.is_one_word && question.share_of(handle.word) > 0) strength -= 1;
  if (handle.sentence == 0 && !is_own(handle.role)) strength -= 1;
  return strength * (handle.asked ? 0.5f : 1) * (is_own(handle.role) ? 0.5f : 1);
}

struct Chain {
  std::array<int32_t, std::size(kHops) + 1> members;  // indices among the gathered
  int32_t size;
  WordSet known;  // the question's words that they hold
  float score;

  int32_t last() const { return members[size - 1]; }
};

// The best chains that end in different passages.
std::vector<Chain> best_chains(std::vector<Chain> chains, int most) {
  std::stable_sort(chains.begin(), chains.end(), [](const Chain& a, const Chain& b) { return a.score > b.score; });
  std::vector<Chain> chosen;
  for (const Chain& chain : chains) {
    const auto ends_alike = [&](const Chain& other) { return other.last() == chain.last(); };
    if (count(chosen) < most && std::none_of(chosen.begin(), chosen.end(), ends_alike)) chosen.push_back(chain);
  }
  return chosen;
}

class Search {
 public:
  Search(const QuestionTerms& question, View<float> bm25)
      : question_(question), index_(question.index), bm25_(bm25), pool_(best_of(bm25, kPool)) {
    // Kept between questions, as clearing costs less than fresh pages do.
    static thread_local std::vector<Found> held;
    static thread_local std::vector<float> pull;
    held.assign(index_.size(), {});
    pull.assign(index_.size(), 0);
    held_ = held.data(), pull_ = pull.data();
    for (int word = 0; word < count(question.words); ++word)
      if (question.words[word].term != kNoTerm)
        for (const int32_t passage : index_.holders_of(question.words[word].term)) held_[passage].exact |= 1 << word;
    for (const auto& [term, word] : question.likest)
      for (const int32_t passage : index_.holders_of(term)) held_[passage].alike |= 1 << word;
    gathered_.reserve(kMostGathered);
  }

  std::vector<Gathered> run() {
    std::vector<Chain> chains = seeds(), longer;
    // A page whose title is made of common words scores low, and the best chains would leave no room for its links.
    for (const Chain& chain : best_chains(named_among(chains), kNamedChains))
      take(chain, titles_linked(chain), kTitlesOfANamedChain, longer);
    for (const Hop& hop : kHops) {
      room_ = hop.room;
      for (const Chain& chain : best_chains(chains, hop.chains)) extend(chain, hop.new_linked, longer);
      chains = std::exchange(longer, {});
    }
    for (const Scored& found : pool_) add(found.id, 0, 0);
    if (index_.size() <= kMostGathered)
      for (int32_t passage = 0; passage < index_.size(); ++passage) add(passage, 0, 0);
    return std::move(gathered_);
  }

 private:
  bool is_gathered(int32_t passage) const { return places_.find(passage) != IdTable::kAbsent; }

  // Returns its index among the gathered, or -1 if there is no room for it.
  int32_t add(int32_t passage, float chain_score, int32_t hops) {
    if (!is_gathered(passage)) {
      if (count(gathered_) >= room_) return -1;
      places_.insert(passage, count(gathered_));
      const Scored found{bm25_[passage], passage};
      const int32_t rank =
          found.score > 0 ? std::lower_bound(pool_.begin(), pool_.end(), found) - pool_.begin() : kPool;
      gathered_.push_back({Reading(passage, question_), found.score, rank, 0, hops, hops});
    }
    const int32_t at = places_.find(passage);
    if (chain_score > gathered_[at].chain_score) gathered_[at].chain_score = chain_score, gathered_[at].depth = hops;
    return at;
  }

  // The best by BM25, and those that the question names.
  std::vector<Chain> seeds() {
    for (int i = 0; i < std::min(kSeeds, count(pool_)); ++i) add(pool_[i].id, 0, 0);
    std::vector<Scored> named;
    for (const int32_t name : question_.names) {
      const Match& match = *question_.match(name);
      const float naming = question_.weigh(match.phrase) * (match.is_whole_name ? 1 : 0.5f);
      std::vector<Scored> owners;
      for (const Entry owner : index_.owners_of(name))
        if (!is_gathered(owner.id())) owners.push_back({naming + bm25_[owner.id()], owner.id()});
      keep_best(owners, kNamesakes);
      named.insert(named.end(), owners.begin(), owners.end());
    }
    keep_best(named, kNamedSeeds);
    for (const Scored& owner : named) add(owner.id, 0, 0);

    std::vector<Chain> chains;
    for (int32_t at = 0; at < count(gathered_); ++at) {
      Gathered& seed = gathered_[at];
      const float naming = question_.weigh(seed.reading.in_own_name) * (seed.reading.has_whole_name ? 0.6f : 0.3f);
      seed.chain_score = 0.4f * gain(question_, seed.reading.found) + 0.6f * seed.bm25 + naming;
      chains.push_back({{at}, 1, seed.reading.found.exact, seed.chain_score});
    }
    return chains;
  }

  std::vector<Chain> named_among(std::vector<Chain> chains) const {
    std::erase_if(chains, [&](const Chain& chain) {
      const Reading& reading = gathered_[chain.last()].reading;
      return !reading.has_whole_name || !reading.has_title_named;
    });
    return chains;
  }

  // The passages whose names the chain's last one surely mentions.
  std::vector<Scored> titles_linked(const Chain& chain) const {
    const Reading& source = gathered_[chain.last()].reading;
    std::vector<Scored> linked;
    for (const Handle& handle : source.handles) {
      const View<Entry> owners = index_.owners_of(handle.term);
      if ((handle.role != Role::kMention && handle.role != Role::kHyperlink) || owners.size > kNamesakes) continue;
      const float strength = strength_of(handle, source, question_) + kOwnerBonus;
      for (const Entry owner : owners)
        linked.push_back({strength + gain(question_, held_[owner.id()], chain.known), owner.id()});
    }
    return linked;
  }

  // Sets the pull of each passage that shares a handle with the source, and lists them.
  std::vector<int32_t> linked_to(const Reading& source) {
    constexpr float kLeastStrength = 2, kShareOfWeaker = 0.15f;
    std::vector<int32_t> linked;
    const auto pull = [&](int32_t passage, float strength) {
      if (pull_[passage] == 0) linked.push_back(passage);
      pull_[passage] = std::max(pull_[passage], strength) + kShareOfWeaker * std::min(pull_[passage], strength);
    };
    IdTable followed(source.handles.size());
    for (int32_t at = 0; at < count(source.handles); ++at) {
      const Handle& handle = source.handles[at];
      const bool is_whole = handle.role == Role::kRun || handle.role == Role::kMention || is_own(handle.role);
      View<int32_t> holders = index_.holders_of(handle.term);
      const View<Entry> owners = index_.owners_of(handle.term);
      if (holders.size > (is_whole ? kMostHoldersOfAName : kMostHoldersOfAPart)) holders = {};
      if (!holders.size && owners.size <= is_own(handle.role)) continue;
      const float strength = strength_of(handle, source, question_);
      if (strength <= kLeastStrength || (!is_own(handle.role) && followed.insert(handle.term, at) != at)) continue;
      for (const int32_t passage : holders) pull(passage, strength);
      // Of a document too long to follow whole, only the passages with a word of the question.
      for (const Entry owner : owners)
        if (owners.size <= kMostHoldersOfAName || held_[owner.id()].exact)
          pull(owner.id(), strength + (is_own(handle.role) ? 0 : kOwnerBonus));
    }
    return linked;
  }

  // Adds the passages that best go on from a chain: by a link, or by holding the words that it lacks.
  void extend(const Chain& chain, int new_linked, std::vector<Chain>& longer) {
    const auto adds = [&](int32_t passage) {
      const Found held = held_[passage];
      return gain(question_, held, chain.known) + 0.1f * question_.weigh(held.exact & chain.known);
    };
    const std::vector<int32_t> passages = linked_to(gathered_[chain.last()].reading);
    std::vector<Scored> linked, unlinked;
    linked.reserve(passages.size()), unlinked.reserve(pool_.size());
    for (const int32_t passage : passages) linked.push_back({pull_[passage] + adds(passage), passage});
    for (const Scored& found : pool_)
      if (pull_[found.id] == 0) unlinked.push_back({1 + adds(found.id) / 2, found.id});
    for (const int32_t passage : passages) pull_[passage] = 0;
    take(chain, std::move(linked), new_linked, longer);
    take(chain, std::move(unlinked), 1, longer);
  }

  void take(const Chain& chain, std::vector<Scored> steps, int most_new, std::vector<Chain>& longer) {
    keep_best(steps, 3 * most_new + chain.size);
    for (auto step = steps.begin(); step != steps.end() && most_new > 0; ++step) {
      const auto members = chain.members.begin();
      if (std::count(members, members + chain.size, places_.find(step->id))) continue;
      const bool is_new = !is_gathered(step->id);
      const float score = chain.score + step->score - kStepCost;
      const int32_t at = add(step->id, score, chain.size);
      if (at < 0) continue;
      most_new -= is_new;
      Chain& extended = longer.emplace_back(chain);
      extended.members[extended.size++] = at;
      extended.known |= held_[step->id].exact;
      extended.score = score;
    }
  }

  const QuestionTerms& question_;
  const Index& index_;
  const View<float> bm25_;
  const std::vector<Scored> pool_;  // BM25's best
  Found* held_;                     // by passage
  float* pull_;                     // by passage: zero between calls of extend()
  std::vector<Gathered> gathered_;
  IdTable places_{kMostGathered};
  int32_t room_ = kMostGathered;
};

}  // namespace

std::vector<Gathered> gather(const QuestionTerms& question, View<float> bm25) { return Search(question, bm25).run(); }

}  // namespace qagn
