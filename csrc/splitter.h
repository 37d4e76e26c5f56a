// Cuts a stream of JSON Lines, indented objects or JSON arrays into records, without parsing them.
//
// A JSON parser can't do this job: it stops at the first broken record, holds an oversized one in memory,
// and doesn't say on which line a record began.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace qagn {

constexpr size_t kMostRecordBytes = 32 << 20;
constexpr int kMostNesting = 100;

struct Piece {
  enum Fault { kNone, kTooLarge, kTooDeep };
  std::string text;  // only its start, if there is a fault
  int64_t line = 0;
  Fault fault = kNone;
};

class Splitter {
 public:
  // The records that these bytes complete.
  std::vector<Piece> feed(std::string_view bytes);
  // The last record, if the stream ended inside one and outside any array.
  std::vector<Piece> finish();

  bool inside_array() const { return inside_array_; }
  int64_t line() const { return line_; }

 private:
  enum State { kBetween, kInValue, kInString, kInEscape, kAtLineStart, kAfterRecord, kInJunk };

  const char* start_value(const char* at);
  const char* read_string(const char* at, const char* end);
  void keep(const char* end);
  void emit(const char* end);
  void push();

  State state_ = kBetween;
  Piece piece_;
  std::vector<Piece> done_;
  const char* unkept_ = nullptr;  // where the bytes that piece_ still lacks begin
  int64_t line_ = 1, depth_ = 0;
  bool inside_array_ = false, seen_bare_record_ = false;
};

}  // namespace qagn
