#include "splitter.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace qagn {
namespace {

constexpr size_t kFaultyBytesKept = 1024;
constexpr std::string_view kTrailing = " \t\r,";

bool is_one_of(char byte, std::string_view bytes) { return bytes.find(byte) != bytes.npos; }

const char* find(const char* at, const char* end, char byte) {
  const void* found = std::memchr(at, byte, end - at);
  return found ? static_cast<const char*>(found) : end;
}

}  // namespace

void Splitter::keep(const char* end) {
  if (piece_.text.size() + (end - unkept_) > kMostRecordBytes && !piece_.fault) piece_.fault = Piece::kTooLarge;
  if (!piece_.fault || piece_.text.size() < kFaultyBytesKept) piece_.text.append(unkept_, end);
  if (piece_.fault && piece_.text.size() > kFaultyBytesKept) piece_.text = piece_.text.substr(0, kFaultyBytesKept);
  unkept_ = end;
}

void Splitter::emit(const char* end) {
  keep(end);
  push();
}

void Splitter::push() {
  if (state_ == kAfterRecord) piece_.text.erase(piece_.text.find_last_not_of(kTrailing) + 1);
  done_.push_back(std::exchange(piece_, {}));
  state_ = kBetween;
}

const char* Splitter::start_value(const char* at) {
  // Separators, the bytes of a byte-order mark, and the Ctrl-Z that ends a file from Windows' `copy`.
  if (is_one_of(*at, " \t\r\n,\xEF\xBB\xBF\x1A")) {
    line_ += *at == '\n';
  } else if (inside_array_ ? *at == ']' : *at == '[' && !seen_bare_record_) {
    inside_array_ = !inside_array_;
  } else {
    seen_bare_record_ |= !inside_array_;
    piece_.line = line_;
    unkept_ = at;
    depth_ = 0;
    state_ = inside_array_ || *at == '{' ? kInValue : kInJunk;
    return at;
  }
  return at + 1;
}

// Most of a file is strings, so they are crossed with memchr.
const char* Splitter::read_string(const char* at, const char* end) {
  const char* const window = at + std::min<std::ptrdiff_t>(end - at, 512);  // bounds the rescans after escapes
  const char* const stop = find(at, find(at, find(at, window, '"'), '\\'), '\n');
  if (stop == window) return stop;
  state_ = *stop == '\\' ? kInEscape : kInValue;
  if (*stop != '\n') return stop + 1;
  // No string spans lines. Outside an array, the next line is then a new record.
  if (!inside_array_) emit(stop);
  return stop;
}

std::vector<Piece> Splitter::feed(std::string_view bytes) {
  const char* at = unkept_ = bytes.data();
  const char* const end = at + bytes.size();
  while (at < end) {
    switch (state_) {
      case kBetween:
        at = start_value(at);
        break;
      case kInString:
        at = read_string(at, end);
        break;
      case kInEscape:
        state_ = kInString;
        at += *at != '\n';
        break;
      case kInJunk:
        at = find(at, end, '\n');
        if (at < end) emit(at);
        break;
      case kAtLineStart:  // an open record goes on only if the next line looks like its inside
        if (is_one_of(*at, " \t\r\n\"]}"))
          state_ = kInValue;
        else
          emit(at);
        break;
      case kAfterRecord:  // anything else on its line means that a stray bracket closed it early
        if (is_one_of(*at, kTrailing))
          ++at;
        else if (is_one_of(*at, "\n{\xEF\x1A"))
          emit(at);
        else
          state_ = kInJunk;
        break;
      case kInValue:
        const char byte = *at;
        if (depth_ == 0 && is_one_of(byte, ",]\n")) {  // the end of an array's element that is no object
          emit(at);
          break;
        }
        ++at;
        if (byte == '"') {
          state_ = kInString;
        } else if (byte == '\n') {
          ++line_;
          if (!inside_array_) state_ = kAtLineStart;
        } else if (byte == '{' || byte == '[') {
          if (++depth_ > kMostNesting && !piece_.fault) piece_.fault = Piece::kTooDeep;
        } else if ((byte == '}' || byte == ']') && --depth_ <= 0) {
          if (inside_array_)
            emit(at);
          else
            state_ = kAfterRecord;
        }
    }
  }
  if (state_ != kBetween) keep(end);
  return std::exchange(done_, {});
}

std::vector<Piece> Splitter::finish() {
  if (state_ != kBetween && !inside_array_) push();
  state_ = kBetween;
  return std::exchange(done_, {});
}

}  // namespace qagn
