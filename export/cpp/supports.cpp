#include "supports.h"

#include <algorithm>

#include "articles.h"
#include "unicode.h"

namespace qagn {
namespace {

using Supports = std::vector<Support>;

constexpr const char* kSupportFields[] = {"supports", "context",  "paragraphs", "contexts",
                                          "ctxs",     "passages", "documents"};
constexpr const char* kTextFields[] = {"text",     "paragraph_text", "sentences", "content",
                                       "contents", "page_content",   "passage",   "body"};

bool is_space(uint32_t code) {
  constexpr std::u32string_view kSpaces = U"\t\n\v\f\r\x1C\x1D\x1E\x1F \x85\xA0\x1680\x2028\x2029\x202F\x205F\x3000";
  return kSpaces.find(code) != kSpaces.npos || (code >= 0x2000 && code <= 0x200A);
}

// A list or object saved as a string, as a table's cell holds one. Prose such as "[1] Paris is..." is not.
bool is_serialised(std::string_view text) {
  constexpr const char* kBlank = " \t\r\n";
  const size_t first = text.find_first_not_of(kBlank);
  if (first == text.npos || (text[first] != '[' && text[first] != '{')) return false;
  const size_t second = text.find_first_not_of(kBlank, first + 1);
  if (text[first] == '[' && second != text.npos && text[second] == ']') return second == text.find_last_not_of(kBlank);
  const size_t inside = text.find_first_not_of("[{ \t\r\n");
  return inside != text.npos && (text[inside] == '"' || text[inside] == '\'');
}

const Json& text_field(const Json& support, const std::string& place) {
  for (const char* name : kTextFields)
    if (const Json& value = field_of(support, name); !value.is_null()) return value;
  throw Refusal{"wrong_type", place + " is an object with no \"text\""};
}

std::string title_of(const Json& title, const std::string& place) {
  if (title.is_null()) return {};
  if (!title.is_string() && !is_number(title)) throw wrong_type("the title of " + place, title, "a string");
  return as_text(title);
}

// Sentences are joined by single spaces.
std::string text_of(const Json& value, const std::string& place) {
  if (value.is_string()) return value;
  if (!value.is_array() || !std::all_of(value.begin(), value.end(), [](const Json& item) { return item.is_string(); }))
    throw wrong_type("the text of " + place, value, "a string, or a list of sentences");
  std::string text;
  for (const Json& item : value) {
    const std::string_view sentence = stripped(item.get_ref<const std::string&>());
    if (!sentence.empty()) text.append(text.empty() ? "" : " ").append(sentence);
  }
  return text;
}

Support support_of(const Json& entry, const std::string& place) {
  if (entry.is_string()) return {{}, entry};
  if (!entry.is_object() && !(entry.is_array() && entry.size() == 2))
    throw wrong_type(place, entry, "a string, an object with a \"text\", or a [title, sentences] pair");
  return {title_of(entry.is_object() ? field_of(entry, "title") : entry[0], place),
          text_of(entry.is_object() ? text_field(entry, place) : entry[1], place)};
}

Supports supports_of(const Json& value, const std::string& place) {
  if (value.is_string()) {
    const std::string& text = value.get_ref<const std::string&>();
    if (stripped(text).empty()) return {};
    if (!is_serialised(text)) {
      Supports articles;
      for (const std::string_view article : split_articles(text)) articles.push_back({{}, std::string(article)});
      return articles;
    }
    const Parsed parsed = parse_json(text);
    if (parsed.fault) throw Refusal{"wrong_type", place + " is a list saved as text, but not as valid JSON"};
    return supports_of(parsed.value, place);
  }
  Supports supports;
  const auto next_place = [&] { return place + '[' + std::to_string(supports.size()) + ']'; };
  if (value.is_array()) {
    for (const Json& entry : value) supports.push_back(support_of(entry, next_place()));
    return supports;
  }
  if (!value.is_object()) throw wrong_type(place, value, "a list of supports, or a string");
  const Json &titles = field_of(value, "title"), &texts = text_field(value, place);
  if (!texts.is_array() || !(titles.is_null() || titles.is_array())) return {support_of(value, place)};
  // Hugging Face stores a list of objects as an object of lists.
  if (titles.is_array() && titles.size() != texts.size()) {
    const std::string counts = std::to_string(titles.size()) + " titles for " + std::to_string(texts.size()) + " texts";
    throw Refusal{"wrong_type", place + " has " + counts};
  }
  for (const Json& text : texts) {
    std::string title = titles.is_array() ? title_of(titles[supports.size()], next_place()) : "";
    supports.push_back({std::move(title), text_of(text, next_place())});
  }
  return supports;
}

}  // namespace

Supports read_supports(const Json& fields) {
  for (const char* name : kSupportFields) {
    const Json& value = field_of(fields, name);
    if (value.is_null()) continue;
    if (Supports supports = supports_of(value, '"' + std::string(name) + '"'); !supports.empty()) return supports;
  }
  return {};
}

std::string_view stripped(std::string_view text) {
  const auto begin = reinterpret_cast<const unsigned char*>(text.data()), end = begin + text.size();
  size_t first = text.size(), last = 0;
  for (auto at = begin; at < end;) {
    const size_t start = at - begin;
    if (is_space(decode(at, end))) continue;
    first = std::min(first, start);
    last = at - begin;
  }
  return first < last ? text.substr(first, last - first) : std::string_view();
}

}  // namespace qagn
