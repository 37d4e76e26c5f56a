#include "coreference.h"

#include <algorithm>
#include <span>

namespace qagn {
namespace {

constexpr uint32_t kGender = kMale | kFemale;
constexpr int kLookBack = 16;  // mentions; the bound keeps long supports linear
constexpr int kMostNameTokens = 12;

// What makes an earlier mention the antecedent of "he" or "she". Set on GAP's development and validation files.
struct Salience {
  int clause_subject = 10;
  int before_verb = 20;
  int after_preposition = -3;
  int after_locative = -30;
  int after_article = -40;
  int possessor = -12;
  int modifier = -10;
  int quoted = -5;
  int bracketed = -30;
  int pronoun = -5;
  int other_gender = -90;
  int impersonal = -50;
  int repeated = -2;
  int full_name = -5;
  int per_sentence = -35;
  int per_mention = -3;
  int same_clause_object = -60;
  int subject_for_opening_pronoun = 10;
  int possessive_in_clause = 30;
  int named_twice = 25;
  int named_often = 5;
  int lone_first_word = -10;
  int before_who = 10;
  int in_list = -10;
  int per_ten_tokens = -2;
  int topic = 40;
  int floor = -60;
};
constexpr Salience kSalience;

struct Referent {
  uint32_t gender = 0;
  int mentions = 0;
  bool impersonal = false, full_name = false, topic = false;
  int32_t last_word = 0;
  int names = 0;
};

class Resolver {
 public:
  Resolver(const Tokens& tokens, const Topic& topic, const Vocabulary& vocabulary)
      : tokens_(tokens),
        topic_(topic),
        vocabulary_(vocabulary),
        by_name_(tokens.size() / 6),
        short_names_(tokens.size() / 8) {
    references_.reserve(tokens.size() / 4);
    referents_.reserve(tokens.size() / 4);
    subjects_.reserve(tokens.size() / 8);
    short_name_owners_.reserve(tokens.size() / 8);
  }

  std::vector<Reference> run() && {
    for (int32_t i = 0; i < count(tokens_);) {
      const Token& token = tokens_[i];
      if (i == topic_.span.begin && topic_.span.size()) {
        i = add_name(topic_.span, true);
      } else if (is_plain(token)) {
        const int32_t limit = i < topic_.span.begin ? topic_.span.begin : count(tokens_);
        while (++i < limit && is_plain(tokens_[i])) continue;
      } else if (starts_name(i)) {
        i = add_name(name_at(i), false);
      } else {
        if (token.is(kPronoun)) add({i, i + 1}, token.is(kGender) ? person_for(i) : thing_for(i));
        if (token.is(kCopula)) copula_ = i;
        if (token.is(kClassNoun)) read_class_noun(i);
        ++i;
      }
    }
    return std::move(references_);
  }

 private:
  static constexpr int32_t kNone = -1;

  static bool is_plain(const Token& token) { return !(token.capital | token.is(kPronoun | kClassNoun | kCopula)); }
  bool has(int32_t i) const { return static_cast<size_t>(i) < tokens_.size(); }
  bool is(int32_t i, uint32_t classes) const { return has(i) && tokens_[i].is(classes); }
  bool spells(int32_t i, std::string_view word) const { return has(i) && vocabulary_.spells(tokens_[i], word); }
  bool starts_sentence(int32_t i) const { return i == 0 || tokens_[i - 1].sentence != tokens_[i].sentence; }
  bool ends_with(int32_t i, std::string_view ending) const {
    return i < count(tokens_) && vocabulary_[tokens_[i]].spelling.suffix(count(ending)) == Spelling(ending).suffix(7);
  }

  bool starts_name(int32_t i) const {
    if (i >= count(tokens_) || !tokens_[i].capital || tokens_[i].is(kFunction | kCalendar)) return false;
    // "Born in ...", "Following ...", "Initially, ..."
    if (!starts_sentence(i)) return true;
    const bool participle = ends_with(i, "ing") || ends_with(i, "ed") || ends_with(i, "ly") || spells(i, "born");
    return !(participle && !tokens_[i].is(kGender) && is(i + 1, kFunction | kPunctuation) && !is(i + 1, kAuxiliary));
  }

  Span name_at(int32_t begin) const {
    const int32_t topic_ahead = begin < topic_.span.begin ? topic_.span.begin : count(tokens_);
    const int32_t limit = std::min(topic_ahead, begin + kMostNameTokens);
    int32_t end = begin + 1;
    while (end < limit) {
      const bool initial = is(end, kStop) && end + 1 < limit && !starts_sentence(end + 1);
      const bool apostrophe = is(end, kQuote) && vocabulary_[tokens_[end - 1]].spelling.length() == 1;
      const bool joiner = is(end, kNameJoiner) && (!spells(end, "of") || is(end - 1, kImpersonal | kTitle));
      if (starts_name(end))
        ++end;
      else if ((initial || apostrophe || joiner) && end + 1 < limit && starts_name(end + 1))
        end += 2;
      else
        break;
    }
    return {begin, end};
  }

  void add(Span span, int32_t chain) {
    if (chain == kNone) return;
    ++referents_[chain].mentions;
    const int32_t sentence = tokens_[span.begin].sentence;
    const int32_t before = span.begin - 1 - is(span.begin - 1, kArticle);
    if (sentence != subject_sentence_ && !is(before, kPreposition) && !tokens_[span.begin].bracketed) {
      subject_sentence_ = sentence;
      subject_ = count(references_);
      subjects_.push_back(subject_);
    }
    references_.push_back({span, chain});
  }

  int32_t add_name(Span span, bool is_topic) {
    uint64_t key = 0;
    uint32_t classes = 0;
    for (int32_t i = span.begin; i < span.end; ++i) {
      key = combine(key, tokens_[i].word);
      classes |= tokens_[i].classes;
    }
    int32_t given = span.begin;
    while (given + 1 < span.end && is(given, kTitle | kStop)) ++given;
    const uint32_t title_gender = tokens_[span.begin].classes & kGender;
    const uint32_t gender = title_gender ? title_gender : tokens_[given].classes & kGender;

    int32_t chain = by_name_.find(key);
    if (chain == kNone && given + 1 == span.end) chain = owner_of_short_name(tokens_[given].word, gender);
    if (chain == kNone) {
      chain = count(referents_);
      const bool impersonal = is_topic ? !topic_.person : (classes & kImpersonal) && !is(given, kGender);
      referents_.push_back({gender, 0, impersonal, span.end - given > 1, is_topic, tokens_[span.end - 1].word});
      if (referents_[chain].full_name && !impersonal && (is_topic || !is(span.begin - 1, kArticle | kLocative))) {
        offer_short_name(tokens_[given].word, chain);
        offer_short_name(tokens_[span.end - 1].word, chain);
      }
    }
    by_name_.insert(key, chain);
    ++referents_[chain].names;
    if (is(span.begin - 2, kClassNoun) && spells(span.begin - 1, "of")) describe(span.begin - 2, chain);
    if (is(span.end - 1, kClassNoun) && is_topic) describe(span.end - 1, chain);
    add(span, chain);
    return span.end;
  }

  // A short name that two people share refers to neither, unless one of them is the topic.
  void offer_short_name(int32_t word, int32_t chain) {
    const int32_t slot = short_names_.number(word);
    if (slot == count(short_name_owners_)) return short_name_owners_.push_back(chain);
    int32_t& owner = short_name_owners_[slot];
    if (owner != kNone && owner != chain && !referents_[owner].topic) owner = kNone;
  }

  int32_t owner_of_short_name(int32_t word, uint32_t gender) const {
    const int32_t slot = short_names_.find(word);
    const int32_t owner = slot == kNone ? kNone : short_name_owners_[slot];
    return owner != kNone && (referents_[owner].gender | gender) == kGender ? kNone : owner;
  }

  void describe(int32_t noun, int32_t chain) { by_class_noun_.insert(tokens_[noun].word, chain); }

  // "X is a city" describes X, and a later "the city" refers to it.
  void read_class_noun(int32_t i) {
    if (spells(i - 1, "the") || spells(i - 1, "this")) {
      const bool whole_phrase = !spells(i + 1, "of") && !starts_name(i + 1) && !is(i + 1, kClassNoun);
      const int32_t chain = by_class_noun_.find(tokens_[i].word);
      const bool unclaimed = references_.empty() || references_.back().span.end < i;
      if (chain != kNone && whole_phrase && unclaimed) return add({i - 1, i + 1}, chain);
    }
    if (copula_ == kNone || i - copula_ > 8 || subject_sentence_ != tokens_[i].sentence) return;
    for (int32_t between = copula_ + 1; between < i; ++between)
      if (is(between, kPreposition)) return;
    if (references_[subject_].span.end <= copula_) describe(i, references_[subject_].chain);
  }

  // "It" is the topic of an encyclopedic text, or else the subject of a recent sentence.
  int32_t thing_for(int32_t i) const {
    for (int32_t k = count(subjects_) - 1; k >= std::max(0, count(subjects_) - 3); --k) {
      const Reference& subject = references_[subjects_[k]];
      if (referents_[subject.chain].topic && referents_[subject.chain].impersonal) return subject.chain;
    }
    if (subject_ == kNone || tokens_[i].sentence - subject_sentence_ > 1) return kNone;
    const int32_t chain = references_[subject_].chain;
    return referents_[chain].gender || (referents_[chain].topic && topic_.person) ? kNone : chain;
  }

  // How the mention's place in its sentence favours it.
  int prominence(int32_t index) const {
    const auto [begin, end] = references_[index].span;
    const bool possessor = is(begin, kPronoun) ? is(begin, kPossessive) : is(end, kQuote) && spells(end + 1, "s");
    const bool before_verb = is(end, kAuxiliary) || ends_with(end, "ed") || ends_with(end, "ly") ||
                             (ends_with(end, "s") && !is(end, kFunction));
    const bool opens_clause = starts_sentence(begin) || is(begin - 1, kSubordinator) || is(begin, kNominative) ||
                              (is(begin - 1, kPause | kConjunction) && !is(end, kPunctuation | kConjunction));
    const bool modifier = !before_verb && !is(end, kFunction | kPunctuation) && is(begin - 1, kArticle | kPreposition);
    return opens_clause * kSalience.clause_subject + before_verb * kSalience.before_verb +
           is(begin - 1, kPreposition) * kSalience.after_preposition +
           is(begin - 1, kLocative) * kSalience.after_locative + is(begin - 1, kArticle) * kSalience.after_article +
           possessor * kSalience.possessor + modifier * kSalience.modifier + is(begin - 1, kQuote) * kSalience.quoted +
           tokens_[begin].bracketed * kSalience.bracketed + is(begin, kPronoun) * kSalience.pronoun +
           (is(end + is(end, kPause), kQuestionWord)) * kSalience.before_who +
           (is(begin - 1, kPause | kConjunction) && is(end, kPunctuation | kConjunction)) * kSalience.in_list;
  }

  // A text names its protagonist again and again, later on too.
  int fame(Span span, const Referent& referent) {
    if (uses_.empty()) {
      for (const Token& token : tokens_) {
        if (!token.capital) continue;
        const int32_t slot = capitalised_.number(token.word);
        uses_.resize(capitalised_.size());
        ++uses_[slot];
      }
    }
    const int32_t slot = capitalised_.find(referent.last_word);
    const int uses = std::max(slot == kNone ? 0 : uses_[slot], referent.names);
    const bool lone_first_word = uses < 2 && referent.mentions == 1 && span.size() == 1 && starts_sentence(span.begin);
    return (uses > 1) * kSalience.named_twice + (uses > 2) * kSalience.named_often +
           lone_first_word * kSalience.lone_first_word;
  }

  int32_t person_for(int32_t i) {
    const uint32_t gender = tokens_[i].classes & kGender;
    const bool possessive = is(i, kPossessive) && !is(i + 1, kFunction | kPunctuation);
    const bool object = !possessive && !is(i, kNominative);
    int32_t clause = i;
    while (clause > 0 && i - clause < 8 && !starts_sentence(clause) && !is(clause - 1, kPause | kSubordinator))
      --clause;

    int32_t best = kNone;
    int best_score = kSalience.floor;
    for (int back = 0; back < std::min(kLookBack, count(references_)); ++back) {
      const int32_t index = count(references_) - 1 - back;
      const auto [span, chain] = references_[index];
      const Referent& referent = referents_[chain];
      const int sentences = std::min(tokens_[i].sentence - tokens_[span.begin].sentence, 100);
      const bool subject = std::binary_search(subjects_.begin(), subjects_.end(), index);
      const int score = (subject && starts_sentence(i)) * kSalience.subject_for_opening_pronoun +
                        (possessive && span.begin >= clause) * kSalience.possessive_in_clause + fame(span, referent) +
                        std::min(i - span.end, 100) * kSalience.per_ten_tokens / 10 + prominence(index) +
                        ((referent.gender | gender) == kGender) * kSalience.other_gender +
                        (referent.impersonal && !referent.topic) * kSalience.impersonal +
                        std::min(referent.mentions - 1, 3) * kSalience.repeated +
                        referent.full_name * kSalience.full_name + sentences * kSalience.per_sentence +
                        back * kSalience.per_mention + (object && span.begin >= clause) * kSalience.same_clause_object +
                        (referent.topic && topic_.person) * kSalience.topic;
      if (score > best_score) best = chain, best_score = score;
    }
    if (best != kNone && !referents_[best].gender) referents_[best].gender = gender;
    return best;
  }

  const std::span<const Token> tokens_;
  const Topic& topic_;
  const Vocabulary& vocabulary_;
  std::vector<Reference> references_;
  std::vector<Referent> referents_;
  IdTable by_name_, by_class_noun_, short_names_, capitalised_;
  std::vector<int> uses_;  // of each capitalised word, counted only once a pronoun asks
  std::vector<int32_t> short_name_owners_;
  std::vector<int32_t> subjects_;  // the reference that is each sentence's subject
  int32_t subject_ = kNone, subject_sentence_ = kNone, copula_ = kNone;
};

}  // namespace

std::vector<Reference> find_references(const Tokens& support, const Topic& topic, const Vocabulary& vocabulary) {
  return Resolver(support, topic, vocabulary).run();
}

}  // namespace qagn
