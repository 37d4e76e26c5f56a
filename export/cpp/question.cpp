#include "question.h"

namespace qagn {
namespace {

Refusal too_large() {
  const std::string limit = std::to_string(kMostRecordBytes >> 20);
  return {"too_large", "the record is over " + limit + " MiB; split its supports over several"};
}

const Json& id_of(const Json& fields) {
  const Json& own = field_of(fields, "id");
  return own.is_null() ? field_of(fields, "_id") : own;
}

// Of a record that can't be parsed, so that its error row can be joined back.
Json readable_id(std::string_view text) {
  // A number at the very end may have been cut short.
  text = text.substr(0, text.find_last_not_of("0123456789.eE+- \t\r\n") + 1);
  return id_of(parse_json(mend_json(text)).value);
}

}  // namespace

Question::Question(const Piece& piece) {
  try {
    parse(piece);
    if (!fields_.is_object()) throw wrong_type("the record", fields_, "an object");
    id = id_of(fields_);
    read_query();
    read_candidates();
    supports_ = read_supports(fields_);
    for (const Support& support : supports_) {
      record.supports.push_back(support.text);
      record.titles.push_back(support.title);
    }
    if (!field_of(fields_, "coreference").is_null())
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
  if (piece.text.size() > kMostRecordBytes) throw too_large();
  Parsed parsed = parse_json(piece.text);
  if (piece.fault) parsed.fault = piece.fault == Piece::kTooLarge ? too_large() : too_deep();
  if (parsed.fault) {
    id = readable_id(piece.text);
    throw *parsed.fault;
  }
  fields_ = std::move(parsed.value);
}

void Question::read_query() {
  for (const std::string name : {"query", "question"}) {
    const Json& value = field_of(fields_, name.c_str());
    if (value.is_null()) continue;
    if (!value.is_string()) throw wrong_type('"' + name + '"', value, "a string");
    record.query = value.get_ref<const std::string&>();
    record.is_question = name == "question";
    if (!stripped(record.query).empty()) return;
  }
  throw Refusal{"missing_query", "the record has no \"query\" or \"question\""};
}

void Question::read_candidates() {
  const Json& candidates = field_of(fields_, "candidates");
  if (candidates.is_null()) return;
  if (!candidates.is_array()) throw wrong_type("\"candidates\"", candidates, "a list of strings");
  for (const Json& value : candidates) {
    if (!value.is_string() && !is_number(value))
      throw wrong_type("\"candidates\"[" + std::to_string(names_.size()) + ']', value, "a string or a number");
    names_.push_back(as_text(value));
  }
  record.candidates.assign(names_.begin(), names_.end());
}

}  // namespace qagn
