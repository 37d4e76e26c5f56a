#include "readings.h"

#include <utility>

namespace qagn {
namespace {

// A word is a handle only if few passages hold it, or twice as many if it has a capital.
int64_t most_holders_of_a_rare_word(const Index& index) { return 12 + index.size() / 1000; }

}  // namespace

Reading::Reading(int32_t passage, const QuestionTerms& question) : passage(passage), sentences(1) {
  const Index& index = question.index;
  const View<Entry> entries = index.entries_of(passage);
  const int64_t rare = most_holders_of_a_rare_word(index);
  int32_t plain_title = kNoTerm, worded = 0;
  Role role = Role::kBreak;
  words.reserve(entries.size), handles.reserve(entries.size), sentences.reserve(16);
  for (const Entry entry : entries) {
    const int32_t term = entry.id();
    const Role before = std::exchange(role, entry.role());
    if (role == Role::kBreak) {
      if (sentences.size() == 1) title_length = count(words);
      found |= sentences.back();
      sentences.emplace_back();
      continue;
    }
    const Match* match = question.match(term);
    const int64_t holders = index.holders_of(term).size;
    const bool is_too_common = entry.is_word() && holders > (role == Role::kWord ? rare : 2 * rare);
    if (role >= Role::kMention || (holders > 1 && !is_too_common)) {
      const bool is_one_word = entry.is_word() || (role == Role::kRun && before != Role::kPair);
      const bool asked = match && (match->exact || match->phrase);
      handles.push_back({term, role, count(sentences) - 1, count(words), kNoTerm, is_one_word, asked});
    }
    if (entry.is_word())
      for (; worded < count(handles); ++worded) handles[worded].word = term;
    if (title == kNoTerm && (role == Role::kTitle || role == Role::kDocument)) title = term;
    if (role == Role::kTitle) plain_title = term;
    opens_with_title |= term == plain_title && sentences.size() == 2 && count(words) < title_length + kOpeningWords;
    has_alias |= role == Role::kAlias;
    if (entry.is_word()) {
      words.push_back(match ? Found{match->exact, match->alike} : Found{});
      if (sentences.size() == 1) title_weight += question.weight_of(term);
    }
    if (!match) continue;

    if (entry.is_word()) {
      repeated |= match->exact & (found.exact | sentences.back().exact);
      sentences.back() |= words.back();
      if (role == Role::kCapitalWord) capitalised |= match->exact;
      for_each_word(match->alike, [&](int word) { likeness[word] = std::max(likeness[word], match->likeness); });
    } else if (is_own(role)) {
      if (question.weigh(match->phrase) >= question.weigh(in_own_name)) namesakes = index.owners_of(term).size;
      in_own_name |= match->phrase;
      has_whole_name |= match->is_whole_name;
      has_title_named |= role == Role::kTitle;
    } else {
      if (match->phrase & (match->phrase - 1)) in_phrase |= match->phrase;
      if ((role == Role::kRun || (match->is_whole_name && role == Role::kMention)) && sentences.size() > 1)
        in_whole_mention |= match->phrase;
    }
  }
  float best = 0;
  for (int32_t sentence = 1; sentence < count(sentences); ++sentence)
    if (const float weight = gain(question, sentences[sentence], sentences[0].exact); weight > best)
      best = weight, best_sentence = sentence;
  // The index doesn't say where a hyperlink stands.
  for (Handle& handle : handles)
    if (handle.role == Role::kHyperlink) handle.sentence = best_sentence, handle.position = count(words) / 2;
}

Found Reading::between(int32_t begin, int32_t end) const {
  Found within;
  for (int32_t i = std::max(begin, 0); i < std::min(end, count(words)); ++i) within |= words[i];
  return within;
}

}  // namespace qagn
