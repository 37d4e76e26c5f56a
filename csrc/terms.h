// The terms of an index, and the index as flat arrays. docs/retrieving.md describes both.
//
// A term is a stemmed word, a run of capitalised words, a pair of neighbours within a run, or a name that some
// passage has for its own.
#pragma once

#include <cstdint>
#include <vector>

#include "tokens.h"

namespace qagn {

// An array that the caller keeps alive.
template <class T>
struct View {
  const T* first = nullptr;
  int64_t size = 0;

  const T* begin() const { return first; }
  const T* end() const { return first + size; }
  const T& operator[](int64_t index) const { return first[index]; }
  View slice(int64_t start, int64_t stop) const { return {first + start, stop - start}; }
};

template <class T>
View<T> view_of(const std::vector<T>& values) {
  return {values.data(), static_cast<int64_t>(values.size())};
}

// What a term is to the passage that holds it.
enum class Role : uint32_t {
  kWord,
  kCapitalWord,
  kPair,
  kRun,              // all the words of a proper name
  kMention,          // of a name
  kDoubtfulMention,  // in lower case, or inside a longer name
  kHyperlink,
  kTitle,     // the passage's own name, as are the next two
  kAlias,     // from its opening words
  kDocument,  // its document's id
  kBreak,     // ends the title or a sentence, and has no term
};

constexpr bool is_own(Role role) { return role >= Role::kTitle && role <= Role::kDocument; }

// A role, with a term in a passage's entries, or with a passage in a name's owners.
struct Entry {
  static constexpr int32_t kMostIds = 1 << 28;
  uint32_t packed;

  Entry(int32_t id, Role role) : packed(static_cast<uint32_t>(id) << 4 | static_cast<uint32_t>(role)) {}
  int32_t id() const { return packed >> 4; }
  Role role() const { return static_cast<Role>(packed & 15); }
  bool is_word() const { return role() <= Role::kCapitalWord; }
  bool is_posted() const { return role() <= Role::kHyperlink; }
};

constexpr int32_t kNoTerm = -1, kMostNameTokens = 24;

// Equal for the inflections of a word: "ship", "ships", "shipped", "shipping".
uint64_t word_key(const Spelling& spelling);
constexpr uint64_t pair_key_of(uint64_t first, uint64_t second) { return combine(combine(1, first), second); }
constexpr uint64_t kEmptyRun = 4;
constexpr int32_t kLongestRun = 6;
// A name's key is made a word at a time, from kEmptyName. Punctuation is left out.
constexpr uint64_t kEmptyName = 2;
constexpr uint64_t longer_name(uint64_t name, const Word& word) { return combine(name, word.hash); }
uint64_t name_key(const Tokens& tokens, const Vocabulary& vocabulary);
uint64_t document_key(std::string_view document);

// Open addressing over two flat arrays, so that it can be searched where it lies in a file.
struct TermTable {
  View<uint64_t> keys;  // by term
  View<int32_t> slots;  // a power of two of them, at most half in use

  int64_t locate(uint64_t key) const {
    int64_t at = static_cast<uint32_t>(key) & (slots.size - 1);
    while (slots[at] != kNoTerm && keys[slots[at]] != key) at = (at + 1) & (slots.size - 1);
    return at;
  }
  int32_t find(uint64_t key) const { return slots[locate(key)]; }
  // The thesaurus keeps only the low half of a key.
  int32_t find_by_half(uint32_t half) const {
    int64_t at = half & (slots.size - 1);
    while (slots[at] != kNoTerm && static_cast<uint32_t>(keys[slots[at]]) != half) at = (at + 1) & (slots.size - 1);
    return slots[at];
  }
};

// Names are the first terms. The first words of each are a name too, perhaps with no owner, so that a search for
// names can stop at the first miss.
struct Index {
  TermTable terms;
  View<int64_t> entry_offsets;  // by passage
  View<Entry> entries;
  View<int64_t> posting_offsets;  // by term
  View<int32_t> postings;         // passages, in order
  View<int64_t> owner_offsets;    // by name
  View<Entry> owners;

  int32_t size() const { return static_cast<int32_t>(entry_offsets.size - 1); }
  View<Entry> entries_of(int32_t passage) const {
    return entries.slice(entry_offsets[passage], entry_offsets[passage + 1]);
  }
  View<int32_t> holders_of(int32_t term) const {
    return postings.slice(posting_offsets[term], posting_offsets[term + 1]);
  }
  View<Entry> owners_of(int32_t term) const {
    return term + 1 < owner_offsets.size ? owners.slice(owner_offsets[term], owner_offsets[term + 1]) : View<Entry>{};
  }
};

// Calls found(name, span) for each run of words from `begin` that is a name or the start of one, shortest first.
template <class Table, class Found>
void find_names(const Tokens& tokens, int32_t begin, const Vocabulary& vocabulary, const Table& terms, Found&& found) {
  uint64_t key = kEmptyName;
  for (int32_t i = begin; i < std::min(count(tokens), begin + 2 * kMostNameTokens); ++i) {
    if (tokens[i].is(kPunctuation)) {
      if (i == begin) return;
      continue;
    }
    const int32_t name = terms.find(key = longer_name(key, vocabulary[tokens[i]]));
    if (name == kNoTerm) return;
    found(name, Span{begin, i + 1});
  }
}

}  // namespace qagn
