// The closed classes of English words that the rules need.
#pragma once

#include <cstdint>

namespace qagn {

enum WordClass : uint32_t {
  kPunctuation = 1 << 0,
  kFunction = 1 << 1,  // carries no topic; every closed class but the nouns implies it
  kArticle = 1 << 2,
  kPreposition = 1 << 3,
  kLocative = 1 << 4,
  kCopula = 1 << 5,
  kAuxiliary = 1 << 6,
  kQuestionWord = 1 << 7,
  kSubordinator = 1 << 8,
  kPronoun = 1 << 9,  // third person singular
  kPossessive = 1 << 10,
  kNominative = 1 << 11,
  kMale = 1 << 12,  // of pronouns, titles and given names
  kFemale = 1 << 13,
  kTitle = 1 << 14,
  kNameJoiner = 1 << 15,  // may stand inside a name: of, van, -
  kNaming = 1 << 16,      // comes before another name for the topic: known as, officially
  kClassNoun = 1 << 17,   // "the city", "the band"
  kImpersonal = 1 << 18,  // a name that holds it is no person's
  kCalendar = 1 << 19,
  kAbbreviation = 1 << 20,  // its full stop ends no sentence
  kQuote = 1 << 21,
  kOpening = 1 << 22,
  kClosing = 1 << 23,
  kPause = 1 << 24,
  kStop = 1 << 25,
  kConjunction = 1 << 26,
  kCue = 1 << 27,  // says how the name beside it relates to the topic: born, released
};

// The classes of the word with this hash, as a union of WordClass.
uint32_t classes_of(uint64_t hash);

}  // namespace qagn
