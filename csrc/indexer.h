// Builds an Index from passages that it is shown a block at a time. Their text and entries are never all in memory.
#pragma once

#include <string_view>
#include <vector>

#include "terms.h"

namespace qagn {

// UTF-8 views, which the caller keeps alive.
struct PassageText {
  std::string_view document, title, plain_title, text;
  std::vector<std::string_view> links;
};

struct Postings {
  std::vector<int32_t> passages;
  std::vector<float> weights;  // BM25's
};

// Call learn_names() on every block, then enter() on every block, then close(). Then, for each range of terms, call
// begin_postings(), post() on every block's entries, and end_postings().
class Indexer {
 public:
  static constexpr float kSaturation = 1.2f, kLengthPenalty = 0.75f;  // BM25's k1 and b

  void learn_names(const std::vector<PassageText>& block);
  std::vector<Entry> enter(const std::vector<PassageText>& block);
  void close();

  void begin_postings(int32_t first_term, int32_t stop_term);
  void post(View<Entry> entries);
  Postings end_postings();

  std::vector<uint64_t> keys;
  std::vector<int32_t> slots = std::vector<int32_t>(1024, kNoTerm);
  std::vector<int64_t> entry_offsets{0}, posting_offsets, owner_offsets;
  std::vector<Entry> owners;

 private:
  struct Seen {
    int32_t holders = 0, last_holder = -1;
  };
  struct KnownWord {
    uint64_t key;
    int32_t term = kNoTerm;
  };

  KnownWord& known(const Token& token, const Vocabulary& vocabulary);
  int32_t enter_mentions(const Tokens& tokens, const Vocabulary& vocabulary, int32_t begin, int32_t named_until,
                         std::vector<Entry>& entries) const;
  int32_t enter_run(const Tokens& tokens, const Vocabulary& vocabulary, int32_t begin, std::vector<Entry>& entries);
  TermTable table() const { return {view_of(keys), view_of(slots)}; }
  int32_t term(uint64_t key);
  void learn_name(const std::vector<const Word*>& words, Role role);
  void enter_text(const Tokens& tokens, const Vocabulary& vocabulary, std::vector<Entry>& entries);
  void count_holders(View<Entry> entries);

  std::vector<Entry> own_names_;  // of every passage, each run ended by its document
  size_t next_own_ = 0;
  std::vector<bool> is_owned_;    // by name
  std::vector<bool> maybe_name_;  // by a key's high bits
  std::vector<Seen> seen_;        // by term
  std::vector<KnownWord> words_;  // by word of the block's vocabulary
  std::vector<int32_t> lengths_;  // by passage, in words

  int32_t first_term_ = 0, stop_term_ = 0, next_passage_ = 0;
  std::vector<int32_t> filled_;  // by term of the range
  Postings postings_;
};

}  // namespace qagn
