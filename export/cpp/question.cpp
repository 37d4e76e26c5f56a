#include "question.h"

namespace qagn {
namespace {

struct Refusal {
  std::string code, cause;
};

std::string describe(const Json& value) {
  if (value.is_null()) return "null";
  if (value.is_boolean()) return "true or false";
  return value.is_number() ? "a number" : value.is_string() ? "a string" : value.is_array() ? "a list" : "an object";
}

Refusal wrong_type(const std::string& what, const Json& value, const char* expected) {
  return {"wrong_type", what + " is " + describe(value) + "; expected " + expected};
}

Refusal too_large() {
  const std::string limit = std::to_string(kMostRecordBytes >> 20);
  return {"too_large", "the record is over " + limit + " MiB; split its supports over several"};
}

Refusal too_deep() {
  return {"too_deep", "the record nests more than " + std::to_string(kMostNesting) + " lists or objects"};
}

}  // namespace

Question::Question(const Piece& piece) {
  try {
    parse(piece);
    if (!fields_.is_object()) throw wrong_type("the record", fields_, "an object");
    id = fields_.value("id", Json());
    read_query();
    read_texts("candidates", true, record.candidates);
    read_texts("supports", false, record.supports);
    if (fields_.contains("coreference") && !fields_["coreference"].is_null())
      throw Refusal{"unsupported", "this host doesn't read \"coreference\"; answer with qagn-predict, or remove it"};
    if (record.candidates.empty())
      throw Refusal{"no_candidates", "the record has no \"candidates\"; give at least one"};
  } catch (const Refusal& refusal) {
    refuse(refusal.code, refusal.cause);
  }
}

void Question::refuse(std::string error_code, std::string error_cause) {
  code = std::move(error_code);
  cause = std::move(error_cause);
}

void Question::parse(const Piece& piece) {
  // The id is taken as it goes by, so that a record which breaks further on still has it.
  bool at_id = false;
  const auto watch = [&](int depth, Json::parse_event_t event, Json& value) {
    if (depth >= kMostNesting &&
        (event == Json::parse_event_t::array_start || event == Json::parse_event_t::object_start))
      throw too_deep();
    if (at_id && event == Json::parse_event_t::value) id = value;
    at_id = depth == 1 && event == Json::parse_event_t::key && value == "id";
    return true;
  };
  if (piece.text.size() > kMostRecordBytes) throw too_large();
  try {
    fields_ = Json::parse(piece.text, watch);
  } catch (const Json::exception& error) {
    const std::string message = error.what();
    const auto says = [&](const char* words) { return message.find(words) < message.find("; last read"); };
    const size_t start = message.find("] ") + 2;
    const char* error_code = says("UTF-8") ? "not_utf8" : says("surrogate") ? "invalid_text" : "invalid_json";
    if (!piece.fault) throw Refusal{error_code, message.substr(start, message.find("; last read") - start)};
  }
  if (piece.fault) throw piece.fault == Piece::kTooLarge ? too_large() : too_deep();
}

void Question::read_query() {
  for (const std::string field : {"query", "question"}) {
    const auto value = fields_.find(field);
    if (value == fields_.end() || value->is_null()) continue;
    if (!value->is_string()) throw wrong_type('"' + field + '"', *value, "a string");
    record.query = value->get_ref<const std::string&>();
    record.is_question = field == "question";
    if (record.query.find_first_not_of(" \t\r\n\v\f") != std::string_view::npos) return;
  }
  throw Refusal{"missing_query", "the record has no \"query\" or \"question\""};
}

void Question::read_texts(const char* field, bool numbers_too, std::vector<std::string_view>& texts) {
  const auto list = fields_.find(field);
  if (list == fields_.end() || list->is_null()) return;
  const std::string quoted = '"' + std::string(field) + '"';
  if (!list->is_array()) throw wrong_type(quoted, *list, "a list of strings");
  for (const Json& value : *list) {
    if (value.is_string()) {
      texts.push_back(value.get_ref<const std::string&>());
    } else if (value.is_number() && numbers_too) {
      std::string_view text = spelled_numbers_.emplace_back(value.dump());
      if (text.size() > 2 && text.substr(text.size() - 2) == ".0") text.remove_suffix(2);
      texts.push_back(text);
    } else {
      throw wrong_type(quoted + '[' + std::to_string(texts.size()) + ']', value,
                       numbers_too ? "a string or a number" : "a string");
    }
  }
}

}  // namespace qagn
