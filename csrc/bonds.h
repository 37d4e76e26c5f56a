// How each two of a question's gathered passages are joined.
#pragma once

#include "gathering.h"

namespace qagn {

// A term that two passages have, as a handle of each.
struct Bond {
  const Handle *here = nullptr, *there = nullptr;
  float rarity = 0, strength = 0;

  explicit operator bool() const { return here; }
};

struct Bonds {
  Bond mention;          // the best mention here of a name that is owned there
  Bond shared;           // the best handle that both hold and the question doesn't
  float shared_sum = 0;  // of the rarities of all such
};

// Of passage i with passage j, at i * size + j.
std::vector<Bonds> find_bonds(const QuestionTerms& question, const std::vector<Gathered>& gathered);

}  // namespace qagn
