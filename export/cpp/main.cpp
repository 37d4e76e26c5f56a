// qagn-embed model.pt input.jsonl: writes qagn-predict's rows, with its exit statuses.
#include <deque>
#include <fstream>
#include <future>
#include <iostream>
#include <thread>

#include "host.h"

namespace {

constexpr size_t kBlockBytes = 768 << 10;

// Returns how many records got error rows.
size_t answer_file(const qagn::Host& host, const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error(path + ": can't be opened");
  std::deque<std::future<qagn::Answers>> pending;
  size_t errors = 0;
  const auto write_until = [&](size_t left) {
    for (; pending.size() > left; pending.pop_front()) {
      const qagn::Answers answers = pending.front().get();
      errors += answers.errors;
      for (const std::string& row : answers.rows) std::cout << row << '\n';
      if (!std::cout.flush()) throw std::runtime_error("standard output can't be written");
    }
  };
  const auto submit = [&](std::vector<qagn::Piece> records) {
    write_until(std::max(std::thread::hardware_concurrency(), 1u));
    pending.push_back(
        std::async(std::launch::async, [&, records = std::move(records)] { return host.answer(records, 5, path); }));
  };

  qagn::Splitter splitter;
  std::string block(kBlockBytes, '\0');
  for (bool first = true; file.read(block.data(), block.size()) || file.gcount(); first = false) {
    const std::string_view bytes(block.data(), file.gcount());
    if (first && bytes.substr(0, 16).find('\0') != bytes.npos)
      throw std::runtime_error(path + ":1: the file is not UTF-8 JSON; unpack it, or save it as UTF-8");
    submit(splitter.feed(bytes));
  }
  if (!file.bad()) submit(splitter.finish());
  write_until(0);
  if (file.bad()) throw std::runtime_error(path + ": can't be read");
  if (splitter.inside_array()) throw std::runtime_error(path + ": the JSON array is cut off");
  return errors;
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 3) {
    std::cerr << "usage: qagn-embed model.pt input.jsonl\n";
    return 2;
  }
  try {
    qagn::Host::use_one_core();
    return answer_file(qagn::Host(arguments[1]), arguments[2]) ? 1 : 0;
  } catch (const std::exception& error) {
    std::cerr << "qagn-embed: " << error.what() << '\n';
    return 2;
  }
}
