// The part of qagn._core that indexes and searches a corpus. qagn/_core.pyi documents it.
#include <pybind11/stl.h>

#include <cstddef>

#include "conversions.h"
#include "indexer.h"
#include "retrieval_graph.h"

namespace qagn {
namespace {

// The memory of an array that the caller keeps alive, with no copy.
template <class T>
View<T> view_as(const py::handle& object) {
  const auto array = py::reinterpret_borrow<py::array>(object);
  if (!py::isinstance<py::array>(object) || array.itemsize() != sizeof(T) || !(array.flags() & py::array::c_style))
    throw py::type_error("expected a contiguous array of another type");
  return {static_cast<const T*>(array.data()), array.size()};
}

template <class T>
std::vector<T> copy_of(const Array<T>& array) {
  return {array.data(), array.data() + array.size()};
}

py::array entry_array(const std::vector<Entry>& entries) {
  return py::array_t<uint32_t>(entries.size(), reinterpret_cast<const uint32_t*>(entries.data()));
}

std::vector<PassageText> passage_texts(const py::list& block) {
  std::vector<PassageText> passages;
  for (const py::handle item : block) {
    const auto fields = item.cast<py::tuple>();
    passages.push_back({view(fields[0]), view(fields[1]), view(fields[2]), view(fields[3]), views(fields[4])});
  }
  return passages;
}

py::dict close(Indexer& indexer) {
  indexer.close();
  py::dict arrays;
  arrays["keys"] = to_array(std::move(indexer.keys));
  arrays["slots"] = to_array(std::move(indexer.slots));
  arrays["entry_offsets"] = to_array(std::vector(indexer.entry_offsets));
  arrays["posting_offsets"] = to_array(std::vector(indexer.posting_offsets));
  arrays["owner_offsets"] = to_array(std::move(indexer.owner_offsets));
  arrays["owners"] = entry_array(std::exchange(indexer.owners, {}));
  return arrays;
}

Index open_index(const py::dict& arrays) {
  return {{view_as<uint64_t>(arrays["keys"]), view_as<int32_t>(arrays["slots"])},
          view_as<int64_t>(arrays["entry_offsets"]),
          view_as<Entry>(arrays["entries"]),
          view_as<int64_t>(arrays["posting_offsets"]),
          view_as<int32_t>(arrays["postings"]),
          view_as<int64_t>(arrays["owner_offsets"]),
          view_as<Entry>(arrays["owners"])};
}

std::vector<int32_t> owners_of(const Index& index, int32_t name, Role role) {
  std::vector<int32_t> passages;
  if (name != kNoTerm)
    for (const Entry owner : index.owners_of(name))
      if (owner.role() == role) passages.push_back(owner.id());
  return passages;
}

int32_t name_of(const Index& index, const py::str& text) {
  Vocabulary vocabulary;
  return index.terms.find(name_key(vocabulary.split(view(text)), vocabulary));
}

std::optional<int32_t> first_passage(const Index& index, std::string_view document) {
  const int32_t name = index.terms.find(document_key(document));
  return name == kNoTerm ? std::nullopt : std::optional(index.owners_of(name)[0].id());
}

std::vector<int32_t> word_terms(const Index& index, const py::str& text) {
  Vocabulary vocabulary;
  std::vector<int32_t> terms;
  for (const Token& token : vocabulary.split(view(text)))
    if (token.is_content()) terms.push_back(index.terms.find(word_key(vocabulary[token].spelling)));
  return terms;
}

std::vector<std::tuple<int32_t, int32_t, int32_t>> title_mentions(const Index& index, const py::str& text) {
  Vocabulary vocabulary(128);
  const Tokens tokens = vocabulary.split(view(text));
  std::vector<std::tuple<int32_t, int32_t, int32_t>> found;
  for (int32_t begin = 0; begin < count(tokens); ++begin) {
    find_names(tokens, begin, vocabulary, index.terms, [&](int32_t name, Span span) {
      const View<Entry> owners = index.owners_of(name);
      if (std::any_of(owners.begin(), owners.end(), [](Entry owner) { return owner.role() == Role::kTitle; }))
        found.emplace_back(name, tokens[span.begin].start, tokens[span.end - 1].end);
    });
  }
  return found;
}

Thesaurus thesaurus_of(const Array<uint32_t>& keys, const Array<uint8_t>& rarities, const Array<uint16_t>& neighbours,
                       const Array<uint8_t>& likenesses) {
  const auto is_word = [&](uint16_t neighbour) { return neighbour < keys.size(); };
  if (keys.size() > INT16_MAX - 2 || rarities.size() != keys.size() || likenesses.size() != neighbours.size() ||
      neighbours.size() != keys.size() * Thesaurus::kNeighbours ||
      !std::all_of(neighbours.data(), neighbours.data() + neighbours.size(), is_word))
    throw py::value_error("the thesaurus's arrays don't fit each other");
  return {copy_of(keys), copy_of(rarities), copy_of(neighbours), copy_of(likenesses)};
}

py::array word_keys(const py::list& texts) {
  std::vector<uint64_t> keys;
  Vocabulary vocabulary;
  for (const std::string_view text : views(texts))
    for (const Token& token : vocabulary.split(text)) keys.push_back(word_key(vocabulary[token].spelling));
  return to_array(std::move(keys));
}

// The NumPy structured type of a RetrievalGraph.
py::dtype graph_type() {
  py::list names, formats, offsets;
  const auto field = [&](const char* name, size_t offset, const char* type, auto... shape) {
    names.append(name), offsets.append(offset), formats.append(py::make_tuple(type, py::make_tuple(shape...)));
  };
#define QAGN_FIELD(name, ...) field(#name, offsetof(RetrievalGraph, name), __VA_ARGS__)
  QAGN_FIELD(passage_count, "i4");
  QAGN_FIELD(word_count, "i4");
  QAGN_FIELD(passages, "i4", kMostGathered);
  QAGN_FIELD(tokens, "i2", kMostQuestionTokensRead);
  QAGN_FIELD(word_tokens, "i2", kMostQuestionWords, 3);
  QAGN_FIELD(words, "u1", kMostQuestionWords, sizeof(WordFeatures));
  QAGN_FIELD(features, "u1", kMostGathered, sizeof(PassageFeatures));
  QAGN_FIELD(matches, "u1", kMostGathered, kMostQuestionWords, sizeof(MatchFeatures));
  QAGN_FIELD(neighbours, "u1", kMostGathered, kNeighbourPassages);
  QAGN_FIELD(leads, "u1", kMostGathered, kNeighbourPassages);
  QAGN_FIELD(pairs, "u1", kMostGathered, kNeighbourPassages, sizeof(PairFeatures));
#undef QAGN_FIELD
  return py::dtype(names, formats, offsets, sizeof(RetrievalGraph));
}

void fill_graph(const QuestionTerms& question, const py::array& scores, py::array graphs, py::ssize_t row) {
  const View<float> bm25 = view_as<float>(scores);
  if (bm25.size != question.index.size() || row < 0 || row >= view_as<RetrievalGraph>(graphs).size)
    throw py::value_error("expected a score for each passage, and a row of the graphs");
  RetrievalGraph& graph = static_cast<RetrievalGraph*>(graphs.mutable_data())[row];
  const py::gil_scoped_release released;
  describe(question, gather(question, bm25), graph);
}

// Lets other threads run while a block is indexed.
template <class Work>
auto on_block(const py::list& block, Work&& work) {
  const std::vector<PassageText> passages = passage_texts(block);
  const py::gil_scoped_release released;
  return work(passages);
}

}  // namespace

void bind_corpus(py::module_& module) {
  module.attr("NEIGHBOURS_IN_MEANING") = Thesaurus::kNeighbours;
  module.def("word_keys", &word_keys);
  module.def("retrieval_graph_type", &graph_type);

  py::class_<Indexer>(module, "Indexer")
      .def(py::init<>())
      .def("learn_names",
           [](Indexer& indexer, const py::list& block) {
             on_block(block, [&](const auto& passages) { indexer.learn_names(passages); });
           })
      .def("enter",
           [](Indexer& indexer, const py::list& block) {
             return entry_array(on_block(block, [&](const auto& passages) { return indexer.enter(passages); }));
           })
      .def("close", &close)
      .def("begin_postings", &Indexer::begin_postings)
      .def("post", [](Indexer& indexer, const py::array& entries) { indexer.post(view_as<Entry>(entries)); })
      .def("end_postings", [](Indexer& indexer) {
        Postings postings = indexer.end_postings();
        return py::make_tuple(to_array(std::move(postings.passages)), to_array(std::move(postings.weights)));
      });
  py::class_<Index>(module, "Index")
      .def(py::init(&open_index), py::keep_alive<1, 2>())
      .def("name", &name_of)
      .def("titled", [](const Index& index, int32_t name) { return owners_of(index, name, Role::kTitle); })
      .def("opening_with", [](const Index& index, int32_t name) { return owners_of(index, name, Role::kAlias); })
      .def("first_passage", &first_passage)
      .def("word_terms", &word_terms)
      .def("title_mentions", &title_mentions);
  py::class_<Thesaurus>(module, "Thesaurus").def(py::init(&thesaurus_of));
  py::class_<QuestionTerms>(module, "QuestionTerms")
      .def(py::init<std::string_view, const Index&, const Thesaurus&>(), py::keep_alive<1, 3>(), py::keep_alive<1, 4>())
      .def_readonly("searched", &QuestionTerms::searched)
      .def("fill_graph", &fill_graph);
}

}  // namespace qagn
