#include "indexer.h"

#include <cmath>
#include <numeric>
#include <stdexcept>

#ifdef __linux__
#include <sys/mman.h>
#endif

#include "topics.h"

namespace qagn {
namespace {

constexpr size_t kOpeningBytes = 400;
constexpr int32_t kLongestPairGap = 3;

// Room for a table that is read at random. In a large corpus, small pages would cost more than the reads themselves.
template <class T>
void reserve_table(std::vector<T>& table, size_t size) {
  if (size <= table.capacity()) return;
  std::vector<T> larger;
  larger.reserve(size);
#ifdef __linux__
  constexpr uintptr_t kHugePage = 2 << 20;
  const uintptr_t start = (reinterpret_cast<uintptr_t>(larger.data()) + kHugePage - 1) & -kHugePage;
  const uintptr_t stop = reinterpret_cast<uintptr_t>(larger.data() + size) & -kHugePage;
  if (start < stop) madvise(reinterpret_cast<void*>(start), stop - start, MADV_HUGEPAGE);
#endif
  larger.assign(table.begin(), table.end());
  table = std::move(larger);
}

template <class T>
void fill_table(std::vector<T>& table, size_t size, T value) {
  table = std::vector<T>();  // freed first, to lower the peak
  reserve_table(table, size);
  table.assign(size, value);
}

// Lets the misses of one passage's terms overlap, where each would otherwise wait for the last.
void prefetch([[maybe_unused]] const void* address) {
#ifdef __GNUC__
  __builtin_prefetch(address);
#endif
}

// Nearly every look-up of a name is a miss, which a filter answers from the cache.
struct FilteredNames {
  const std::vector<bool>& maybe_name;
  TermTable terms;

  size_t bit_of(uint64_t key) const { return key >> 32 & (maybe_name.size() - 1); }
  int32_t find(uint64_t key) const { return maybe_name[bit_of(key)] ? terms.find(key) : kNoTerm; }
};

std::vector<const Word*> words_of(const Tokens& tokens, const Vocabulary& vocabulary) {
  std::vector<const Word*> words;
  for (const Token& token : tokens)
    if (!token.is(kPunctuation)) words.push_back(&vocabulary[token]);
  return words;
}

bool is_name_word(const Token& token, const Vocabulary& vocabulary) {
  return token.is_content() && !token.is(kCalendar) && (token.capital || vocabulary[token].spelling.is_numeric());
}

// The name's next word, past any "of the" or initial's full stop; or -1.
int32_t next_in_name(const Tokens& tokens, const Vocabulary& vocabulary, int32_t at) {
  for (int32_t i = at + 1; i < std::min(count(tokens), at + 1 + kLongestPairGap); ++i) {
    if (tokens[i].sentence != tokens[at].sentence) break;
    if (is_name_word(tokens[i], vocabulary)) return i;
    if (!tokens[i].is(kNameJoiner | kStop) && !(i > at + 1 && tokens[i].is(kArticle))) break;
  }
  return -1;
}

bool touches_longer_name(const Tokens& tokens, Span span) {
  const auto continues = [&](int32_t beside, int32_t inside) {
    return beside >= 0 && beside < count(tokens) && tokens[beside].capital && tokens[beside].is_content() &&
           !tokens[beside].is(kTitle) && tokens[beside].sentence == tokens[inside].sentence;
  };
  return continues(span.begin - 1, span.begin) || continues(span.end, span.end - 1);
}

}  // namespace

int32_t Indexer::term(uint64_t key) {
  const int64_t at = table().locate(key);
  if (slots[at] != kNoTerm) return slots[at];
  if (count(keys) == Entry::kMostIds) throw std::length_error("the corpus has too many distinct terms for one index");
  slots[at] = count(keys);
  keys.push_back(key);
  if (2 * keys.size() > slots.size()) {
    const size_t doubled = 2 * slots.size();
    slots = std::vector<int32_t>();
    reserve_table(keys, doubled / 2 + 1);
    fill_table(slots, doubled, kNoTerm);
    for (int32_t known = 0; known < count(keys); ++known) {
      size_t free = keys[known] & (doubled - 1);  // keys are distinct, so none need be compared
      while (slots[free] != kNoTerm) free = (free + 1) & (doubled - 1);
      slots[free] = known;
    }
  }
  return count(keys) - 1;
}

void Indexer::learn_name(const std::vector<const Word*>& words, Role role) {
  if (words.empty()) return;
  uint64_t key = kEmptyName;
  for (const Word* word : words) {
    key = longer_name(key, *word);
    if (count(words) <= kMostNameTokens) term(key);
  }
  const int32_t name = term(key);
  for (auto own = own_names_.rbegin(); own != own_names_.rend() && own->role() != Role::kDocument; ++own)
    if (own->id() == name) return;
  own_names_.emplace_back(name, role);
}

void Indexer::learn_names(const std::vector<PassageText>& block) {
  Vocabulary vocabulary(512);
  for (const PassageText& passage : block) {
    learn_name(words_of(vocabulary.split(passage.title), vocabulary), Role::kTitle);
    std::vector<const Word*> plain = words_of(vocabulary.split(passage.plain_title), vocabulary);
    learn_name(plain, Role::kTitle);
    if (plain.size() > 1 && plain[0]->classes & kArticle) learn_name({plain.begin() + 1, plain.end()}, Role::kAlias);

    const Tokens opening = vocabulary.split(passage.text.substr(0, kOpeningBytes));
    if (const Topic topic = find_topic(opening, vocabulary); topic.proper || passage.title.empty()) {
      for (const Alias& alias : topic.aliases) {
        const auto first = alias.words.begin(), last = first + alias.size;
        if (std::none_of(first, last, [&](const Token* token) { return is_name_word(*token, vocabulary); })) continue;
        std::vector<const Word*> words;
        for (auto token = first; token != last; ++token) words.push_back(&vocabulary[**token]);
        learn_name(words, Role::kAlias);
      }
    }
    own_names_.emplace_back(term(document_key(passage.document)), Role::kDocument);
  }
}

// Of the names that start at `begin`, only the longest is beyond doubt. Returns where that one ends.
int32_t Indexer::enter_mentions(const Tokens& tokens, const Vocabulary& vocabulary, int32_t begin, int32_t named_until,
                                std::vector<Entry>& entries) const {
  int32_t end = 0;
  find_names(tokens, begin, vocabulary, FilteredNames{maybe_name_, table()}, [&](int32_t name, Span span) {
    if (!is_owned_[name] || (span.size() == 1 && !tokens[begin].is_content())) return;
    entries.emplace_back(name, Role::kDoubtfulMention);
    end = span.end;
  });
  if (end > named_until && (tokens[begin].capital || is_name_word(tokens[end - 1], vocabulary)) &&
      !touches_longer_name(tokens, {begin, end}))
    entries.back() = {entries.back().id(), Role::kMention};
  return std::max(end, named_until);
}

Indexer::KnownWord& Indexer::known(const Token& token, const Vocabulary& vocabulary) {
  KnownWord& word = words_[token.word];
  if (word.term == kNoTerm) word.term = term(word.key = word_key(vocabulary[token].spelling));
  return word;
}

// Enters the run that starts at `begin`, and its pairs. Returns where it ends.
int32_t Indexer::enter_run(const Tokens& tokens, const Vocabulary& vocabulary, int32_t begin,
                           std::vector<Entry>& entries) {
  uint64_t run = kEmptyRun;
  int32_t last = -1, length = 0;
  bool has_capital = false;
  for (int32_t i = begin; i >= 0; last = i, i = next_in_name(tokens, vocabulary, i), ++length) {
    const uint64_t key = known(tokens[i], vocabulary).key;
    if (last >= 0 && (tokens[i].capital || tokens[last].capital))
      entries.emplace_back(term(pair_key_of(words_[tokens[last].word].key, key)), Role::kPair);
    run = combine(run, key), has_capital |= tokens[i].capital;
  }
  if (has_capital && length <= kLongestRun) entries.emplace_back(term(run), Role::kRun);
  return last + 1;
}

void Indexer::enter_text(const Tokens& tokens, const Vocabulary& vocabulary, std::vector<Entry>& entries) {
  words_.resize(vocabulary.size());
  for (int32_t i = 0, named_until = 0, run_until = 0; i < count(tokens); ++i) {
    const Token& token = tokens[i];
    if (i && token.sentence != tokens[i - 1].sentence) entries.emplace_back(0, Role::kBreak);
    named_until = enter_mentions(tokens, vocabulary, i, named_until, entries);
    if (!token.is_content()) continue;
    if (i >= run_until && is_name_word(token, vocabulary)) run_until = enter_run(tokens, vocabulary, i, entries);
    const bool capital = token.capital && !token.is(kCalendar);
    entries.emplace_back(known(token, vocabulary).term, capital ? Role::kCapitalWord : Role::kWord);
  }
  entries.emplace_back(0, Role::kBreak);
}

std::vector<Entry> Indexer::enter(const std::vector<PassageText>& block) {
  if (is_owned_.empty()) {
    is_owned_.resize(keys.size());
    for (const Entry own : own_names_) is_owned_[own.id()] = true;
    maybe_name_.resize(4 * slots.size());
    for (const uint64_t key : keys) maybe_name_[FilteredNames{maybe_name_, table()}.bit_of(key)] = true;
  }
  std::vector<Entry> entries;
  Vocabulary vocabulary(512);
  words_.clear();
  for (const PassageText& passage : block) {
    const int64_t start = entries.size();
    do entries.push_back(own_names_.at(next_own_++));
    while (entries.back().role() != Role::kDocument);
    for (const std::string_view link : passage.links)
      if (const int32_t name = table().find(document_key(link)); name != kNoTerm)
        entries.emplace_back(name, Role::kHyperlink);

    Tokens title = vocabulary.split(passage.title);
    for (Token& token : title) token.sentence = 0;
    enter_text(title, vocabulary, entries);
    enter_text(vocabulary.split(passage.text), vocabulary, entries);
    count_holders(view_of(entries).slice(start, entries.size()));
  }
  return entries;
}

void Indexer::count_holders(View<Entry> entries) {
  const int32_t passage = count(lengths_);
  if (passage == Entry::kMostIds) throw std::length_error("the corpus has too many passages for one index");
  reserve_table(seen_, keys.capacity());
  seen_.resize(keys.size());
  for (const Entry entry : entries) prefetch(&seen_[entry.id()]);
  int32_t length = 0;
  for (const Entry entry : entries) {
    length += entry.is_word();
    if (!entry.is_posted()) continue;
    Seen& seen = seen_[entry.id()];
    seen.holders += seen.last_holder != passage;
    seen.last_holder = passage;
  }
  lengths_.push_back(length);
  entry_offsets.push_back(entry_offsets.back() + entries.size);
}

void Indexer::close() {
  posting_offsets.assign(keys.size() + 1, 0);
  for (size_t i = 0; i < seen_.size(); ++i) posting_offsets[i + 1] = posting_offsets[i] + seen_[i].holders;
  seen_ = std::vector<Seen>();

  // Filled from the back, which leaves each offset at the start of its name's owners.
  owner_offsets.assign(is_owned_.size() + 1, 0);
  for (const Entry own : own_names_) ++owner_offsets[own.id()];
  std::partial_sum(owner_offsets.begin(), owner_offsets.end(), owner_offsets.begin());
  owners = own_names_;
  int32_t passage = count(lengths_);
  for (auto own = own_names_.rbegin(); own != own_names_.rend(); ++own) {
    passage -= own->role() == Role::kDocument;
    owners[--owner_offsets[own->id()]] = {passage, own->role()};
  }
  own_names_ = std::vector<Entry>();
}

void Indexer::begin_postings(int32_t first_term, int32_t stop_term) {
  first_term_ = first_term, stop_term_ = stop_term, next_passage_ = 0;
  const int64_t size = posting_offsets.at(stop_term) - posting_offsets.at(first_term);
  fill_table(postings_.passages, size, 0);
  fill_table(postings_.weights, size, 0.f);
  fill_table(filled_, stop_term - first_term, 0);
  for (int32_t i = 0; i < count(filled_); ++i)
    filled_[i] = static_cast<int32_t>(posting_offsets[first_term + i] - posting_offsets[first_term]);
}

void Indexer::post(View<Entry> entries) {
  std::vector<int32_t*> in_range;
  for (const Entry* at = entries.begin(); at < entries.end(); ++next_passage_) {
    const Entry* end = at + (entry_offsets.at(next_passage_ + 1) - entry_offsets[next_passage_]);
    if (end > entries.end()) throw std::invalid_argument("the entries end inside a passage");
    in_range.clear();
    for (; at < end; ++at) {
      if (!at->is_posted() || at->id() < first_term_ || at->id() >= stop_term_) continue;
      in_range.push_back(&filled_[at->id() - first_term_]);
      prefetch(in_range.back());
    }
    for (const int32_t* latest : in_range)
      prefetch(&postings_.weights[*latest]), prefetch(&postings_.passages[*latest]);
    for (int32_t* const filled : in_range) {
      // It points at the term's latest posting, which counts repeats until end_postings() weighs it.
      int32_t& latest = *filled;
      latest += postings_.weights[latest] > 0 && postings_.passages[latest] != next_passage_;
      postings_.passages[latest] = next_passage_;
      ++postings_.weights[latest];
    }
  }
}

// Lucene's weights, which bm25s sums.
Postings Indexer::end_postings() {
  const double passages = lengths_.size();
  const float mean_length = std::max(std::accumulate(lengths_.begin(), lengths_.end(), 0.0) / passages, 1e-9);
  size_t at = 0;
  for (int32_t term = first_term_; term < stop_term_; ++term) {
    const int64_t holders = posting_offsets[term + 1] - posting_offsets[term];
    const float rarity = holders ? std::log(1 + (passages - holders + 0.5) / (holders + 0.5)) : 0;
    for (const size_t end = at + holders; at < end; ++at) {
      const float repeats = postings_.weights[at], length = lengths_[postings_.passages[at]] / mean_length;
      postings_.weights[at] =
          rarity * repeats / (repeats + kSaturation * (1 - kLengthPenalty + kLengthPenalty * length));
    }
  }
  return std::move(postings_);
}

}  // namespace qagn
