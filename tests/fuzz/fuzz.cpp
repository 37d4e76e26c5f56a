// Feeds arbitrary bytes to the splitter, the reader of plain records, and the builder as a record. Run it with `make
// fuzz`.
#include <cstdlib>
#include <string_view>

#include "adjacency.h"
#include "builder.h"
#include "concepts.h"
#include "plain_record.h"
#include "quotes.h"
#include "splitter.h"

namespace {

void require(bool condition) {
  if (!condition) std::abort();
}

// The records must not depend on where reads end.
void split(std::string_view bytes) {
  std::vector<qagn::Piece> results[2];
  for (const bool whole : {false, true}) {
    qagn::Splitter splitter;
    const size_t step = whole ? bytes.size() : 1 + bytes.size() % 7;
    for (size_t at = 0; at < bytes.size(); at += step)
      for (const qagn::Piece& piece : splitter.feed(bytes.substr(at, step))) results[whole].push_back(piece);
    for (const qagn::Piece& piece : splitter.finish()) results[whole].push_back(piece);
  }
  require(results[0].size() == results[1].size());
  for (size_t i = 0; i < results[0].size(); ++i)
    require(results[0][i].text == results[1][i].text && results[0][i].line == results[1][i].line);
}

// The candidates are the concepts, and each three bytes of the query a triple.
void find_paths(const qagn::Record& record) {
  const int32_t concepts = qagn::count(record.candidates);
  std::vector<qagn::Triple> triples;
  const auto byte = [&](size_t at) { return static_cast<uint8_t>(record.query[at]); };
  for (size_t at = 2; concepts && at < record.query.size(); ++at)
    triples.push_back({byte(at - 2) % concepts, byte(at - 1), byte(at) % concepts});
  for (const qagn::Path& path : qagn::ConceptGraph(record.candidates, triples).paths(record.query, record.supports, 5))
    require(path[2] >= 0 && path[2] < concepts);
}

// The first line is the query, a line that starts with "|" is a candidate, and any other is a support.
void build(std::string_view bytes) {
  qagn::Record record;
  record.is_question = bytes.size() % 2;
  for (size_t begin = 0, end; begin < bytes.size(); begin = end + 1) {
    end = std::min(bytes.find('\n', begin), bytes.size());
    if (begin == 0)
      record.query = bytes.substr(0, end);
    else if (bytes[begin] == '|')
      record.candidates.push_back(bytes.substr(begin + 1, end - begin - 1));
    else
      record.supports.push_back(bytes.substr(begin, end - begin));
  }
  find_paths(record);
  qagn::Columns graphs;
  try {
    qagn::append_graph(record, graphs);
  } catch (const qagn::LimitError&) {
    return require(graphs.size() == 0);
  }
  const int32_t nodes = qagn::count(graphs.node_entity);
  for (int32_t n = 0; n < nodes; ++n) require(graphs.node_start[n] < graphs.node_end[n]);
  for (int32_t support = 0; support < qagn::count(record.supports); ++support) {
    int32_t steps = 0;
    for (int32_t at = support; at >= 0; at = graphs.support_parent[at])
      require(++steps <= qagn::count(record.supports));
  }
  for (int relation = 0; relation < qagn::kRelations && nodes < 200; ++relation) {
    std::vector<int64_t> indptr;
    std::vector<int32_t> indices;
    qagn::append_adjacency({nodes, graphs.node_document.data(), graphs.node_entity.data(), graphs.node_chain.data(),
                            graphs.node_exact.data()},
                           static_cast<qagn::Relation>(relation), indptr, indices);
    require(qagn::count(indptr) == nodes + 1 && indices.size() % 2 == 0);
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  split(bytes);
  if (const auto plain = qagn::read_plain_record(bytes)) require(plain->supports.bytes.size() < size);
  require(qagn::quote(bytes, size / 3, size / 2).sentence.size() <= size);
  build(bytes);
  return 0;
}
