// The module qagn._core. qagn/_core.pyi documents it.
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <limits>
#include <tuple>

#include "adjacency.h"
#include "articles.h"
#include "builder.h"
#include "concepts.h"
#include "conversions.h"
#include "coreference.h"
#include "phrases.h"
#include "query.h"
#include "splitter.h"

namespace qagn {
namespace {

py::tuple build(const py::list& inputs, int64_t row_budget, const Parts& parts) {
  static const py::handle query = interned("query"), is_question = interned("is_question"), names = interned("names"),
                          supports = interned("supports"), chains = interned("chains"), titles = interned("titles");
  std::vector<Record> records;
  records.reserve(inputs.size());
  for (const py::handle input : inputs) {
    records.push_back({view(input.attr(query)), input.attr(is_question).cast<bool>(), views(input.attr(names)),
                       views(input.attr(supports))});
    if (!input.attr(chains).is_none()) records.back().chains = input.attr(chains).cast<Chains>();
    records.back().titles = views(input.attr(titles));
  }
  Columns graphs{.parts = parts};
  std::vector<std::pair<size_t, std::string>> refused;
  size_t taken = 0;
  {
    const py::gil_scoped_release released;
    for (; taken < records.size() && graphs.node_offsets.back() + graphs.name_offsets.back() < row_budget; ++taken) {
      try {
        append_graph(records[taken], graphs);
      } catch (const LimitError& error) {
        refused.emplace_back(taken, error.what());
      }
    }
    records.clear();
  }
  py::dict columns;
  graphs.for_each_column(
      [&](const char* name, auto& values, int width) { columns[name] = to_array(std::move(values), width); });
  return py::make_tuple(columns, taken, refused);
}

template <class Pointer, class Index>
py::tuple adjacency(const Array<int64_t>& offsets, const Array<int32_t>& document, const Array<int32_t>& entity,
                    const Array<int32_t>& chain, const Array<uint8_t>& exact, int relation, int64_t most_nodes) {
  const int64_t* bounds = offsets.data();
  const py::ssize_t nodes = document.size(), graphs = offsets.size() - 1;
  if (graphs < 0 || bounds[0] != 0 || bounds[graphs] != nodes || !std::is_sorted(bounds, bounds + graphs + 1) ||
      entity.size() != nodes || chain.size() != nodes || exact.size() != nodes || relation < 0 ||
      relation >= kRelations)
    throw py::value_error("the node columns don't fit their offsets");
  std::vector<Pointer> indptr;
  std::vector<Index> indices;
  std::vector<int64_t> edge_offsets{0};
  {
    const py::gil_scoped_release released;
    if (relation == kComplement) {  // nearly every pair, so growing by doubling would copy most of the output
      size_t pairs = 0;
      for (py::ssize_t g = 0; g < graphs; ++g)
        if (const int64_t size = bounds[g + 1] - bounds[g]; size <= std::min<int64_t>(most_nodes, 1 << 14))
          pairs += size * size;
      indices.reserve(pairs);
    }
    for (py::ssize_t g = 0; g < graphs; ++g) {
      const int64_t first = bounds[g], size = bounds[g + 1] - first;
      if (size <= most_nodes)
        append_adjacency({static_cast<int32_t>(size), document.data() + first, entity.data() + first,
                          chain.data() + first, exact.data() + first},
                         static_cast<Relation>(relation), indptr, indices);
      edge_offsets.push_back(indices.size());
    }
  }
  return py::make_tuple(to_array(std::move(indptr)), to_array(std::move(indices)), to_array(std::move(edge_offsets)));
}

py::tuple word_hashes(const py::list& inputs) {
  Vocabulary vocabulary;
  Columns::Hashes hashes;
  std::vector<int64_t> lengths;
  for (const std::string_view text : views(inputs))
    lengths.push_back(append_words(vocabulary.split(text), vocabulary, std::numeric_limits<int32_t>::max(), hashes));
  return py::make_tuple(to_array(std::move(hashes), kWordHashes), to_array(std::move(lengths)));
}

struct TokenTable {
  py::array counts, hashes, spans, stem, sentence, is_content, is_capital, is_punctuation;
};

TokenTable tokens(const py::list& inputs) {
  const Texts texts = views(inputs);
  std::vector<int64_t> counts, hashes, spans, stem, sentence;
  std::vector<uint8_t> is_content, is_capital, is_punctuation;
  {
    const py::gil_scoped_release released;
    Vocabulary vocabulary;
    for (const std::string_view text : texts) {
      const Tokens split = vocabulary.split_sentences(text);
      counts.push_back(count(split));
      for (const Token& token : split) {
        append_hashes(vocabulary[token], hashes);
        spans.insert(spans.end(), {token.start, token.end});
        stem.push_back(vocabulary[token].spelling.stem());
        sentence.push_back(token.sentence);
        is_content.push_back(token.is_content());
        is_capital.push_back(token.capital);
        is_punctuation.push_back(token.is(kPunctuation));
      }
    }
  }
  const auto flags = [](std::vector<uint8_t>& bytes) { return to_array(std::move(bytes)).view("bool"); };
  return {.counts = to_array(std::move(counts)),
          .hashes = to_array(std::move(hashes), kWordHashes),
          .spans = to_array(std::move(spans), 2),
          .stem = to_array(std::move(stem)),
          .sentence = to_array(std::move(sentence)),
          .is_content = flags(is_content),
          .is_capital = flags(is_capital),
          .is_punctuation = flags(is_punctuation)};
}

py::list columns(bool all) {
  py::list names;
  Columns{.parts = {.structure = all, .windows = all}}.for_each_column(
      [&](const char* name, auto&, int) { names.append(name); });
  return names;
}

py::dict features() {
  using namespace py::literals;
#define QAGN_ENTRY(name, meaning) py::arg(#name) = meaning,
#define QAGN_TABLE(list) py::dict(list(QAGN_ENTRY) * *py::dict())
  return py::dict(
      "support_features"_a = QAGN_TABLE(QAGN_SUPPORT_FEATURES), "node_features"_a = QAGN_TABLE(QAGN_NODE_FEATURES),
      "name_features"_a = QAGN_TABLE(QAGN_NAME_FEATURES), "name_evidence"_a = QAGN_TABLE(QAGN_EVIDENCE_FEATURES));
}

int64_t name_hash(const py::str& text) {
  Vocabulary vocabulary;
  return vocabulary.hash(vocabulary.split(view(text)));
}

std::vector<std::tuple<int32_t, int32_t, int32_t>> references(const py::str& text) {
  Vocabulary vocabulary;
  const Tokens tokens = vocabulary.split(view(text));
  std::vector<std::tuple<int32_t, int32_t, int32_t>> found;
  for (const auto& [span, chain] : find_references(tokens, find_topic(tokens, vocabulary), vocabulary))
    found.emplace_back(tokens[span.begin].start, tokens[span.end - 1].end, chain);
  return found;
}

py::list names(const py::str& text) {
  Vocabulary vocabulary;
  const Tokens tokens = vocabulary.split(view(text));
  py::list found;
  for (const auto& [span, chain] : find_references(tokens, find_topic(tokens, vocabulary), vocabulary))
    if (std::any_of(&tokens[span.begin], &tokens[span.end - 1] + 1,
                    [](const Token& token) { return token.capital && token.is_content() && !token.is(kCalendar); }))
      found.append(text[py::slice(tokens[span.begin].start, tokens[span.end - 1].end, 1)]);
  return found;
}

class NameFinder {
 public:
  explicit NameFinder(const py::list& names) : phrases_(split_all(views(names))) {}

  int32_t first_alike(int32_t name) const {
    if (name < 0 || name >= size_) throw py::index_error();
    return phrases_.first_alike(name);
  }

  std::vector<std::tuple<int32_t, int32_t, int32_t>> find(const py::str& text) const {
    const Tokens tokens = vocabulary_.split_known(view(text));
    std::vector<std::tuple<int32_t, int32_t, int32_t>> found;
    phrases_.find(tokens, [&](int32_t name, Span span) {
      found.emplace_back(name, tokens[span.begin].start, tokens[span.end - 1].end);
    });
    return found;
  }

 private:
  std::vector<Tokens> split_all(const Texts& names) {
    std::vector<Tokens> split;
    for (const std::string_view name : names) split.push_back(vocabulary_.split(name));
    size_ = count(split);
    return split;
  }

  Vocabulary vocabulary_;
  int32_t size_ = 0;
  Phrases phrases_;
};

ConceptGraph concept_graph(const py::list& concepts, const Array<int32_t>& triples) {
  const auto rows = triples.unchecked<2>();
  if (rows.shape(1) != 3) throw py::value_error("a triple has three columns");
  std::vector<Triple> copied;
  for (py::ssize_t i = 0; i < rows.shape(0); ++i) copied.push_back({rows(i, 0), rows(i, 1), rows(i, 2)});
  return {views(concepts), std::move(copied)};
}

py::tuple concept_paths(const ConceptGraph& graph, const py::list& inputs, int longest) {
  std::vector<std::pair<std::string_view, Texts>> records;
  for (const py::handle item : inputs) records.emplace_back(view(item[py::int_(0)]), views(item[py::int_(1)]));
  std::vector<int32_t> steps;
  std::vector<int64_t> counts;
  {
    const py::gil_scoped_release released;
    for (const auto& [question, context] : records) {
      const std::vector<Path> paths = graph.paths(question, context, longest);
      for (const Path& path : paths) steps.insert(steps.end(), path.begin(), path.end());
      counts.push_back(paths.size());
    }
  }
  return py::make_tuple(to_array(std::move(steps), Path().size()), to_array(std::move(counts)));
}

}  // namespace
}  // namespace qagn

PYBIND11_MODULE(_core, module) {
  using namespace qagn;
  bind_corpus(module);
  bind_records(module);
  module.attr("COLUMNS") = py::tuple(columns(true));
  module.attr("GRAPH_COLUMNS") = py::tuple(columns(false));
  module.attr("FEATURES") = features();
  module.attr("NAME_KEYS") = kNameKeys;
  module.attr("TOKEN_KINDS") = int{kTokenKinds};
  module.attr("MOST_LEAD_WORDS") = kMostLeadWords;
  module.attr("MOST_RECORD_BYTES") = kMostRecordBytes;
  module.attr("MOST_NESTING") = kMostNesting;
  py::class_<Parts>(module, "Parts").def(py::init(&Parts::reading));
  module.def("build", &build);
  module.def("narrow_adjacency", &adjacency<int32_t, uint16_t>);
  module.def("wide_adjacency", &adjacency<int64_t, int32_t>);
  module.def("word_hashes", &word_hashes);
  py::class_<TokenTable>(module, "Tokens")
      .def_readonly("counts", &TokenTable::counts)
      .def_readonly("hashes", &TokenTable::hashes)
      .def_readonly("spans", &TokenTable::spans)
      .def_readonly("stem", &TokenTable::stem)
      .def_readonly("sentence", &TokenTable::sentence)
      .def_readonly("is_content", &TokenTable::is_content)
      .def_readonly("is_capital", &TokenTable::is_capital)
      .def_readonly("is_punctuation", &TokenTable::is_punctuation);
  module.def("tokens", &tokens);
  module.def("split_articles", [](const py::str& text) { return split_articles(view(text)); });
  module.def("name_hash", &name_hash);
  module.def("references", &references);
  module.def("names", &names);
  module.def("is_english", [](const py::str& question) { return is_english(view(question)); });
  py::class_<NameFinder>(module, "NameFinder")
      .def(py::init<const py::list&>())
      .def("first_alike", &NameFinder::first_alike)
      .def("find", &NameFinder::find);
  py::class_<ConceptGraph>(module, "ConceptGraph")
      .def(py::init(&concept_graph))
      .def("mentioned", [](const ConceptGraph& graph, const py::str& text) { return graph.mentioned(view(text)); })
      .def("paths", &concept_paths);
}
