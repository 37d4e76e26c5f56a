#include "question_terms.h"

namespace qagn {

namespace {

constexpr int32_t kMostTokens = 256;
constexpr float kLikest = 0.7f;
constexpr float kPriorPassages = 300;        // how many passages general English counts for
constexpr float kLeastShare = 1 / 10'000.f;  // so that weights are alike in a corpus of any size

}  // namespace

QuestionTerms::QuestionTerms(std::string_view text, const Index& index, const Thesaurus& thesaurus)
    : index(index), thesaurus_(thesaurus) {
  Vocabulary vocabulary(32);
  Tokens tokens = vocabulary.split(text);
  tokens.resize(std::min(count(tokens), kMostTokens));
  std::vector<uint64_t> keys;
  for (const Token& token : tokens) {
    keys.push_back(word_key(vocabulary[token].spelling));
    ranks.push_back(thesaurus.rank(keys.back()));
  }
  const std::vector<WordSet> sets = choose_words(tokens, keys);

  for (int word = 0; word < count(words); ++word) {
    if (words[word].term != kNoTerm) {
      add_match(words[word].term).exact = 1 << word;
      searched.push_back(words[word].term);
    }
    thesaurus.for_each_neighbour(ranks[words[word].token], [&](uint32_t half, float likeness) {
      if (const int32_t term = index.terms.find_by_half(half); term != kNoTerm) {
        Match& match = add_match(term);
        match.alike |= 1 << word;
        if (likeness > kLikest && index.holders_of(term).size < std::max(index.size() / 20, 50))
          likest.emplace_back(term, word);
        match.likeness = std::max(match.likeness, likeness);
      }
    });
  }
  match_phrases(keys, sets);
  for (size_t byte = 0; byte < sums_.size(); ++byte) {
    sums_[byte][0] = 0;
    for (size_t bit = 0; bit < 8; ++bit) {
      const float weight = 8 * byte + bit < words.size() ? words[8 * byte + bit].weight : 0;
      for (int lower = 0; lower < 1 << bit; ++lower) sums_[byte][(1 << bit) + lower] = sums_[byte][lower] + weight;
    }
  }
  match_names(tokens, vocabulary, sets);
}

// Returns the word that each token is, if any.
std::vector<WordSet> QuestionTerms::choose_words(const Tokens& tokens, const std::vector<uint64_t>& keys) {
  for (int32_t i = 0; i < count(tokens); ++i) {
    const auto is_same = [&](const QuestionWord& word) { return keys[word.token] == keys[i]; };
    if (!tokens[i].is_content() || std::any_of(words.begin(), words.end(), is_same)) continue;
    const int32_t term = index.terms.find(keys[i]);
    words.push_back(
        {term, i, weight_of(term == kNoTerm ? 0 : index.holders_of(term).size, thesaurus_.share(ranks[i]))});
  }
  const auto use = [](const QuestionWord& word) { return word.term == kNoTerm ? 0 : word.weight; };
  while (count(words) > kMostQuestionWords)
    words.erase(std::min_element(words.begin(), words.end(), [&](auto& a, auto& b) { return use(a) < use(b); }));

  std::vector<WordSet> sets(tokens.size());
  for (int word = 0; word < count(words); ++word)
    for (int32_t i = words[word].token; i < count(tokens); ++i)
      if (tokens[i].is_content() && keys[i] == keys[words[word].token]) sets[i] = 1 << word;
  return sets;
}

void QuestionTerms::match_phrases(const std::vector<uint64_t>& keys, const std::vector<WordSet>& sets) {
  std::vector<int32_t> content;
  for (int32_t i = 0; i < count(sets); ++i)
    if (sets[i]) content.push_back(i);
  for (int32_t first = 0; first < count(content); ++first) {
    uint64_t run = kEmptyRun;
    WordSet phrase = 0;
    for (int32_t last = first; last < std::min(count(content), first + kLongestRun); ++last) {
      phrase |= sets[content[last]];
      if (last > first) {
        const int32_t pair = index.terms.find(pair_key_of(keys[content[last - 1]], keys[content[last]]));
        if (pair == kNoTerm) break;
        if (last == first + 1 && !match(pair)) add_match(pair).phrase = phrase, searched.push_back(pair);
      }
      run = combine(run, keys[content[last]]);
      if (const int32_t term = index.terms.find(run); term != kNoTerm) add_match(term).phrase = phrase;
    }
  }
}

void QuestionTerms::match_names(const Tokens& tokens, const Vocabulary& vocabulary, const std::vector<WordSet>& sets) {
  for (int32_t begin = 0, named_until = 0; begin < count(tokens); ++begin) {
    int32_t longest = kNoTerm, longest_end = 0;
    find_names(tokens, begin, vocabulary, index.terms, [&](int32_t name, Span span) {
      if (!index.owners_of(name).size) return;
      Match& match = add_match(name);
      if (!match.is_name) names.push_back(name);
      match.is_name = true;
      for (int32_t i = span.begin; i < span.end; ++i) match.phrase |= sets[i];
      longest = name, longest_end = span.end;
    });
    if (longest_end > named_until) add_match(longest).is_whole_name = true, named_until = longest_end;
  }
}

Match& QuestionTerms::add_match(int32_t term) {
  maybe_matched_[term % maybe_matched_.size()] = true;
  const int32_t id = match_ids_.number(term);
  matches_.resize(match_ids_.size());
  return matches_[id];
}

float QuestionTerms::weight_of(int32_t term) const { return weight_of(index.holders_of(term).size, share_of(term)); }

float QuestionTerms::weight_of(int64_t holders, float share) const {
  const float beyond_one = std::max<int64_t>(holders - 1, 0);
  return -std::log(kLeastShare + (beyond_one + kPriorPassages * share) / (index.size() + kPriorPassages));
}

}  // namespace qagn
