#include "terms.h"

namespace qagn {
namespace {

constexpr int kShortestStem = 3, kLongestStemmed = 15;

bool is_vowel(char letter) { return std::string_view("aeiouy").find(letter) != std::string_view::npos; }

bool strip(std::string_view& word, std::string_view suffix) {
  if (word.size() < kShortestStem + suffix.size() || word.substr(word.size() - suffix.size()) != suffix) return false;
  if (suffix.size() > 1 && std::none_of(word.begin(), word.end() - suffix.size(), is_vowel)) return false;
  word.remove_suffix(suffix.size());
  return true;
}

std::string_view uninflected(std::string_view word) {
  if (word == "died" || word == "dies") return "die";
  if (const char before = word[word.size() - 2]; before != 's' && before != 'u' && before != 'i') strip(word, "s");
  if (!strip(word, "ing") && !strip(word, "ed")) strip(word, "e");
  if (!strip(word, "y")) strip(word, "i");
  if (word.size() > kShortestStem && word.back() == word[word.size() - 2]) word.remove_suffix(1);
  return word;
}

}  // namespace

uint64_t word_key(const Spelling& spelling) {
  const int length = spelling.length();
  if (length < kShortestStem || length > kLongestStemmed) return spelling.hash();
  char letters[kLongestStemmed];
  for (int i = 0; i < length; ++i) {
    letters[i] =
        static_cast<char>(i < 8 ? spelling.prefix(i + 1) : spelling.suffix(length - i) >> 8 * (length - i - 1));
    if (letters[i] < 'a' || letters[i] > 'z') return spelling.hash();
  }
  return Spelling(uninflected({letters, static_cast<size_t>(length)})).hash();
}

uint64_t document_key(std::string_view document) {
  uint64_t key = 3;
  for (const unsigned char byte : document) key = combine(key, byte);
  return key;
}

uint64_t name_key(const Tokens& tokens, const Vocabulary& vocabulary) {
  uint64_t key = kEmptyName;
  for (const Token& token : tokens)
    if (!token.is(kPunctuation)) key = longer_name(key, vocabulary[token]);
  return key;
}

}  // namespace qagn
