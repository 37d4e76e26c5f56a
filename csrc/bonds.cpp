#include "bonds.h"

namespace qagn {
namespace {

constexpr float kLeastRarity = 2.5f, kContextShare = 0.2f, kRunBonus = 3, kPairBonus = 5.5f, kTitleBonus = 1,
                kDoubt = 2;

// A passage's best handle for a term, in a list of those of all the passages.
struct Holding {
  const Handle* handle;
  int32_t passage, next;
  float context;
};

float context_of(const QuestionTerms& question, const Reading& reading, const Handle& handle) {
  if (handle.sentence == 0) return kTitleBonus;
  const float doubt = handle.role == Role::kWord || handle.role == Role::kDoubtfulMention ? kDoubt : 0;
  return kContextShare * gain(question, reading.sentences[handle.sentence], reading.sentences[0].exact) - doubt;
}

void offer(Bond& bond, const Holding& here, const Holding& there, float rarity, float strength) {
  if (!bond || strength > bond.strength) bond = {here.handle, there.handle, rarity, strength};
}

}  // namespace

std::vector<Bonds> find_bonds(const QuestionTerms& question, const std::vector<Gathered>& gathered) {
  const int32_t size = count(gathered);
  size_t handles = 0;
  for (const Gathered& one : gathered) handles += one.reading.handles.size();
  IdTable groups(handles);
  std::vector<int32_t> firsts;
  std::vector<Holding> holdings;
  firsts.reserve(handles), holdings.reserve(handles);
  for (int32_t passage = 0; passage < size; ++passage) {
    const Reading& reading = gathered[passage].reading;
    for (const Handle& handle : reading.handles) {
      const int32_t group = groups.number(handle.term);
      if (group == count(firsts)) firsts.push_back(-1);
      const Holding holding{&handle, passage, firsts[group], context_of(question, reading, handle)};
      if (holding.next < 0 || holdings[holding.next].passage != passage) {
        firsts[group] = count(holdings);
        holdings.push_back(holding);
      } else if (Holding& earlier = holdings[holding.next];
                 !is_own(earlier.handle->role) && holding.context > earlier.context) {
        earlier.handle = &handle, earlier.context = holding.context;
      }
    }
  }

  std::vector<Bonds> bonds(size * size);
  for (const int32_t first : firsts) {
    if (holdings[first].next < 0) continue;
    const Handle& sample = *holdings[first].handle;
    const float rarity = rarity_of(question, sample);
    const bool asked = sample.asked, is_name = sample.role >= Role::kMention;
    if (!is_name && (asked || rarity < kLeastRarity)) continue;
    const float bonus = sample.role == Role::kRun ? kRunBonus : sample.role == Role::kPair ? kPairBonus : 0;
    for (int32_t a = first; a >= 0; a = holdings[a].next) {
      const Holding& here = holdings[a];
      if (is_name != is_own(here.handle->role)) continue;
      for (int32_t b = first; b >= 0; b = holdings[b].next) {
        const Holding& there = holdings[b];
        if (a == b) continue;
        if (!is_name) {
          Bonds& both = bonds[here.passage * size + there.passage];

          offer(both.shared, here, there, rarity, rarity + bonus + here.context + there.context);
          both.shared_sum += rarity;
        } else if (!is_own(there.handle->role)) {
          offer(bonds[there.passage * size + here.passage].mention, there, here, rarity,
                (rarity + there.context) * (asked ? 0.5f : 1));
        }
      }
    }
  }
  return bonds;
}

}  // namespace qagn
