#include "plain_record.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "unicode.h"

namespace qagn {
namespace {

constexpr int kMostDepth = 16;
constexpr size_t kMostDigits = 18, kMostExponentDigits = 3;

// The bytes that stand for themselves in a string.
constexpr std::array<bool, 256> kOrdinary = [] {
  std::array<bool, 256> table{};
  for (int byte = ' '; byte < 0x80; ++byte) table[byte] = byte != '"' && byte != '\\';
  return table;
}();

void append_utf8(uint32_t code, std::string& out) {
  constexpr uint8_t kLeads[] = {0x00, 0xC0, 0xE0, 0xF0};
  const int following = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  out += static_cast<char>(kLeads[following] | code >> 6 * following);
  for (int i = following - 1; i >= 0; --i) out += static_cast<char>(0x80 | (code >> 6 * i & 0x3F));
}

bool is_surrogate(uint32_t code) { return code - 0xD800 < 0x800; }

// Each method that returns a bool steps over what it names, and is false where that isn't there.
class Scanner {
 public:
  explicit Scanner(std::string_view json) : rest_(json) {}

  std::string_view rest() const { return rest_; }

  bool mark(char wanted) {
    skip_space();
    return literal({&wanted, 1});
  }

  bool end() {
    skip_space();
    return rest_.empty();
  }

  // Appends it to `out`.
  bool string(std::string& out) {
    if (!mark('"')) return false;
    while (true) {
      const auto stop = std::find_if_not(rest_.begin(), rest_.end(), [](uint8_t byte) { return kOrdinary[byte]; });
      out += take(stop - rest_.begin());
      if (literal("\"")) return true;
      if (!(literal("\\") ? escape(out) : multibyte(out))) return false;
    }
  }

  bool strings(PackedTexts& out) {
    return mark('[') && items(']', [&] {
             const bool found = string(out.bytes);
             out.offsets.push_back(out.bytes.size());
             return found;
           });
  }

  bool integer(int64_t& out) {
    skip_space();
    const char* const start = rest_.data();
    literal("-");
    const bool leading_zero = rest_.starts_with('0');
    return digits(leading_zero ? 1 : kMostDigits) && std::from_chars(start, rest_.data(), out).ec == std::errc{};
  }

  // `value` steps over the value of the key that it is given.
  template <class Value>
  bool object(Value value) {
    return mark('{') && items('}', [&] {
             std::string key;
             return string(key) && mark(':') && value(key);
           });
  }

  bool anything(int depth = 0) {
    skip_space();
    if (depth > kMostDepth) return false;
    if (rest_.starts_with('{')) return object([&](const std::string&) { return anything(depth + 1); });
    if (literal("[")) return items(']', [&] { return anything(depth + 1); });
    if (std::string ignored; rest_.starts_with('"')) return string(ignored);
    return literal("true") || literal("false") || literal("null") || number();
  }

  bool at_string() {
    skip_space();
    return rest_.starts_with('"');
  }

 private:
  std::string_view take(size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  void skip_space() { take(rest_.find_first_not_of(" \t\r\n")); }

  bool literal(std::string_view text) { return rest_.starts_with(text) && !take(text.size()).empty(); }

  bool digits(size_t most) {
    const size_t size = take(rest_.find_first_not_of("0123456789")).size();
    return size > 0 && size <= most;
  }

  bool number() {
    if (int64_t whole; !integer(whole) || (literal(".") && !digits(2 * kMostDigits))) return false;
    if (!literal("e") && !literal("E")) return true;
    if (!literal("+")) literal("-");
    return digits(kMostExponentDigits);
  }

  template <class Item>
  bool items(char closing, Item item) {
    if (mark(closing)) return true;
    do {
      if (!item()) return false;
    } while (mark(','));
    return mark(closing);
  }

  bool hex(uint32_t& code) {
    const std::string_view four = take(4);
    return four.size() == 4 && std::from_chars(four.data(), four.data() + 4, code, 16).ptr == four.data() + 4;
  }

  bool escape(std::string& out) {
    constexpr std::string_view kWritten = "\"\\/bfnrt", kMeant = "\"\\/\b\f\n\r\t";
    if (!literal("u")) {
      const size_t which = rest_.empty() ? kWritten.npos : kWritten.find(take(1));
      if (which != kWritten.npos) out += kMeant[which];
      return which != kWritten.npos;
    }
    uint32_t code, low;
    if (!hex(code)) return false;
    if (is_surrogate(code)) {
      if (code >= 0xDC00 || !literal("\\u") || !hex(low) || low - 0xDC00 >= 0x400) return false;
      code = 0x10000 + ((code - 0xD800) << 10) + (low - 0xDC00);
    }
    append_utf8(code, out);
    return true;
  }

  // It is well formed if writing it again gives the same bytes.
  bool multibyte(std::string& out) {
    if (rest_.empty()) return false;
    const auto* at = reinterpret_cast<const unsigned char*>(rest_.data());
    const uint32_t code = decode(at, at + rest_.size());
    const size_t start = out.size();
    append_utf8(code, out);
    return code >= 0x80 && !is_surrogate(code) && literal(std::string_view(out).substr(start));
  }

  std::string_view rest_;
};

bool has_visible_ascii(std::string_view text) {
  return std::any_of(text.begin(), text.end(), [](char byte) { return byte > ' ' && byte < 0x7F; });
}

}  // namespace

std::optional<PlainRecord> read_plain_record(std::string_view json) {
  PlainRecord record;
  Scanner scan(json);
  std::optional<std::string> query, question;
  const bool is_valid = scan.object([&](const std::string& key) {
    if (key == "id" && scan.at_string()) return scan.string(record.id.emplace<std::string>());
    if (key == "id") return scan.integer(record.id.emplace<int64_t>());
    if (key == "query") return scan.string(query.emplace());
    if (key == "question") return scan.string(question.emplace());
    if (key == "candidates") return scan.strings(record.candidates = {});
    if (key != "supports") return key != "_id" && key != "coreference" && scan.anything();

    if (!record.without_supports.empty()) return false;
    const std::string_view before = json.substr(0, json.size() - scan.rest().size());
    record.supports.bytes.reserve(scan.rest().size());
    const bool found = scan.strings(record.supports);
    record.without_supports.append(before).append("null").append(scan.rest());
    return found;
  });
  record.is_question = !query;
  record.query = query.value_or(question.value_or(""));
  if (is_valid && scan.end() && has_visible_ascii(record.query) && record.candidates.size() && record.supports.size())
    return record;
  return std::nullopt;
}

}  // namespace qagn
