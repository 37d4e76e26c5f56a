#include "json.h"

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "splitter.h"

namespace qagn {
namespace {

// As Python's Decimal spells it, so that both hosts look for the same candidate in the supports.
std::string spelled(const std::string& number) {
  const size_t e = std::min(number.find_first_of("eE"), number.size());
  const bool negative = number[0] == '-';
  std::string digits = number.substr(negative, e - negative);
  int64_t exponent =
      e < number.size() ? std::clamp(std::strtoll(&number[e + 1], nullptr, 10), -1LL << 60, 1LL << 60) : 0;
  if (const size_t point = digits.find_first_not_of("0123456789"); point != digits.npos) {
    digits.erase(point, 1);
    exponent -= digits.size() - point;
  }
  digits.erase(0, std::min(digits.find_first_not_of('0'), digits.size() - 1));
  const int64_t whole_digits = exponent + static_cast<int64_t>(digits.size());
  if (exponent > 0 || whole_digits <= -6) {
    if (digits.size() > 1) digits.insert(1, ".");
    digits += (whole_digits > 0 ? "E+" : "E") + std::to_string(whole_digits - 1);
  } else if (whole_digits <= 0) {
    digits.insert(0, "0." + std::string(-whole_digits, '0'));
  } else if (exponent < 0) {
    digits.insert(whole_digits, ".");
  }
  return negative ? '-' + digits : digits;
}

// nlohmann's own builder would round numbers to doubles, and throw away all that came before a fault.
class Builder : public Json::json_sax_t {
 public:
  explicit Builder(Parsed& parsed) : parsed_(parsed) {}

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(int64_t value) override { return add(value); }
  bool number_unsigned(uint64_t value) override { return add(value); }
  bool string(std::string& value) override { return add(std::move(value)); }
  bool binary(Json::binary_t&) override { return false; }
  bool start_object(size_t) override { return open(Json::object()); }
  bool start_array(size_t) override { return open(Json::array()); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool number_float(double, const std::string& text) override {
    const std::string digits = spelled(text);
    return add(Json::binary(std::vector<uint8_t>(digits.begin(), digits.end())));
  }

  bool key(std::string& name) override {
    key_ = std::move(name);
    return true;
  }

  bool parse_error(size_t, const std::string&, const Json::exception& error) override {
    std::string cause = error.what();
    cause = cause.substr(0, cause.find("; last read")).substr(cause.find("] ") + 2);
    const auto says = [&](const char* words) { return cause.find(words) != cause.npos; };
    return fail({says("UTF-8") ? "not_utf8" : says("surrogate") ? "invalid_text" : "invalid_json", cause});
  }

 private:
  Json* add(Json value) {
    if (open_.empty()) return &(parsed_.value = std::move(value));
    Json& parent = *open_.back();
    return parent.is_array() ? &parent.emplace_back(std::move(value)) : &(parent[key_] = std::move(value));
  }

  bool open(Json container) {
    if (open_.size() == kMostNesting) return fail(too_deep());
    open_.push_back(add(std::move(container)));
    return true;
  }

  bool close() {
    open_.pop_back();
    return true;
  }

  bool fail(Refusal fault) {
    if (open_.size() > 1) *open_[1] = nullptr;  // a field that was cut short
    parsed_.fault = std::move(fault);
    return false;
  }

  Parsed& parsed_;
  std::vector<Json*> open_;
  std::string key_;
};

// Which half of a surrogate pair the escape at the start of `text` is: 1, 2, or 0 for neither.
int surrogate_half(std::string_view text) {
  if (text.size() < 6 || !(text.starts_with("\\ud") || text.starts_with("\\uD"))) return 0;
  const auto among = [&](std::string_view digits) { return digits.find(text[3]) != digits.npos; };
  return among("89abAB") ? 1 : among("cdefCDEF") ? 2 : 0;
}

std::string describe(const Json& value) {
  if (value.is_null()) return "null";
  if (value.is_boolean()) return "true or false";
  return is_number(value) ? "a number" : value.is_string() ? "a string" : value.is_array() ? "a list" : "an object";
}

}  // namespace

Parsed parse_json(std::string_view text) {
  Parsed parsed;
  Builder builder(parsed);
  Json::sax_parse(text, &builder);
  return parsed;
}

std::string dump_json(const Json& value) {
  if (value.is_binary()) return {value.get_binary().begin(), value.get_binary().end()};
  if (!value.is_structured()) return value.dump(-1, ' ', false, Json::error_handler_t::replace);
  std::string items;
  for (auto item = value.begin(); item != value.end(); ++item) {
    if (item != value.begin()) items += ',';
    if (value.is_object()) items += dump_json(item.key()) + ':';
    items += dump_json(*item);
  }
  return value.is_object() ? '{' + items + '}' : '[' + items + ']';
}

std::string mend_json(std::string_view text) {
  std::string mended = Json::parse(dump_json(std::string(text)));  // writing a string replaces its bad bytes
  for (size_t at = mended.find('\\'); at != mended.npos; at = mended.find('\\', at + 2)) {
    const std::string_view rest = std::string_view(mended).substr(at);
    if (surrogate_half(rest) == 1 && surrogate_half(rest.substr(6)) == 2)
      at += 6;
    else if (surrogate_half(rest))
      mended.replace(at, 6, "\\ufffd");
  }
  return mended;
}

bool is_number(const Json& value) { return value.is_number() || value.is_binary(); }

std::string as_text(const Json& value) {
  if (value.is_string()) return value;
  const std::string digits = dump_json(value);
  return digits.substr(0, digits.size() - (digits.ends_with(".0") ? 2 : 0));
}

const Json& field_of(const Json& object, const char* name) {
  static const Json null;
  const auto found = object.find(name);
  return found == object.end() ? null : *found;
}

Refusal wrong_type(const std::string& place, const Json& value, const char* expected) {
  return {"wrong_type", place + " is " + describe(value) + "; expected " + expected};
}

Refusal too_deep() {
  return {"too_deep", "the record nests more than " + std::to_string(kMostNesting) + " lists or objects"};
}

}  // namespace qagn
