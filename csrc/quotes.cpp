#include "quotes.h"

#include <algorithm>

#include "tokens.h"

namespace qagn {
namespace {

constexpr int64_t kMostReach = 600;  // code points each side

// What follows the first `count` code points.
std::string_view after(std::string_view text, int64_t count) {
  size_t at = 0;
  for (; at < text.size(); ++at)
    if ((text[at] & 0xC0) != 0x80 && count-- <= 0) break;
  return text.substr(at);
}

std::string_view slice(std::string_view text, int64_t start, int64_t end) {
  const std::string_view from = after(text, start);
  return from.substr(0, from.size() - after(from, end - start).size());
}

}  // namespace

Quote quote(std::string_view text, int64_t start, int64_t end) {
  const int64_t first = std::max<int64_t>(0, start - kMostReach);
  const std::string_view near = slice(text, first, end + kMostReach);
  start -= first, end -= first;
  const std::string_view own = slice(near, start, end);
  std::vector<std::pair<int32_t, int32_t>> found = sentences(near);
  std::erase_if(found, [&](const auto& sentence) { return sentence.first >= end || sentence.second <= start; });
  return {own, found.empty() ? own : slice(near, found.front().first, found.back().second)};
}

std::vector<std::pair<int32_t, int32_t>> sentences(std::string_view text) {
  std::vector<std::pair<int32_t, int32_t>> found;
  for (const Token& token : Vocabulary(text.size() / 8).split_sentences(text)) {
    if (token.sentence == count(found)) found.emplace_back(token.start, token.end);
    found.back().second = token.end;
  }
  return found;
}

}  // namespace qagn
