// The part of qagn._core that reads records and quotes them. It does as little as it can with the GIL held.
#include <pybind11/stl.h>

#include <cstring>

#include "conversions.h"
#include "quotes.h"
#include "splitter.h"

namespace qagn {
namespace {

py::str to_str(std::string_view text) { return {text.data(), text.size()}; }

py::list to_list(std::vector<Piece> pieces) {
  py::list list;
  std::vector<char*> unfilled;
  for (const Piece& piece : pieces) {
    const py::bytes text(nullptr, piece.text.size());
    unfilled.push_back(PyBytes_AS_STRING(text.ptr()));
    list.append(py::make_tuple(text, piece.line, int{piece.fault}));
  }
  const py::gil_scoped_release released;
  for (size_t i = 0; i < pieces.size(); ++i) std::memcpy(unfilled[i], pieces[i].text.data(), pieces[i].text.size());
  pieces.clear();
  return list;
}

py::list feed(Splitter& splitter, std::string_view bytes) {
  std::vector<Piece> pieces;
  {
    const py::gil_scoped_release released;
    pieces = splitter.feed(bytes);
  }
  return to_list(std::move(pieces));
}

py::tuple plain_records(const py::tuple& contents) {
  Texts texts;
  for (const py::handle content : contents)
    texts.push_back(PyBytes_Check(content.ptr()) ? std::string_view(py::reinterpret_borrow<py::bytes>(content)) : "");
  PackedTexts store;
  std::vector<decltype(PlainRecord::id)> ids;
  std::vector<std::optional<std::string>> queries;
  std::vector<bool> is_question;
  std::vector<size_t> firsts, candidates, supports;
  {
    const py::gil_scoped_release released;
    size_t size = 0;
    for (const std::string_view text : texts) size += text.size();
    store.bytes.reserve(size + size / 8);
    for (const std::string_view text : texts) {
      const PlainRecord record = read_plain_record(text).value_or(PlainRecord{});
      ids.push_back(record.id);
      queries.push_back(record.query.empty() ? std::nullopt : std::optional(record.query));
      is_question.push_back(record.is_question);
      firsts.push_back(store.size());
      candidates.push_back(record.candidates.size());
      supports.push_back(record.supports.size());
      for (const PackedTexts* own : {&record.candidates, &record.supports})
        for (size_t i = 0; i < own->size(); ++i) store.push_back(own->at(i));
      store.push_back(record.without_supports);
    }
  }
  return py::make_tuple(std::move(store), ids, queries, is_question, firsts, candidates, supports);
}

py::list pick(const py::list& sequences, const Array<int64_t>& indices, const Array<int64_t>& offsets) {
  py::list picked;
  for (size_t i = 0; i < sequences.size(); ++i) {
    const py::object sequence = sequences[i];
    const int64_t begin = offsets.at(i), end = offsets.at(i + 1);
    if (is_packed(sequence)) {
      const auto [store, first] = place_of(sequence);
      for (int64_t at = begin; at < end; ++at) picked.append(to_str(store.at(first + indices.at(at))));
    } else {
      for (int64_t at = begin; at < end; ++at) picked.append(sequence[py::int_(indices.at(at))]);
    }
  }
  return picked;
}

py::tuple quotes(const py::tuple& supports, const Array<int64_t>& places) {
  const auto rows = places.unchecked<2>();
  if (rows.shape(1) != 3 || rows.shape(0) != py::ssize_t(supports.size()))
    throw py::value_error("a place is a support, a start and an end");
  Texts texts;
  for (py::ssize_t i = 0; i < rows.shape(0); ++i) texts.push_back(views(supports[i]).at(rows(i, 0)));
  std::vector<Quote> found;
  {
    const py::gil_scoped_release released;
    for (py::ssize_t i = 0; i < rows.shape(0); ++i) found.push_back(quote(texts[i], rows(i, 1), rows(i, 2)));
  }
  py::list own, sentences;
  for (const Quote& each : found) own.append(to_str(each.text)), sentences.append(to_str(each.sentence));
  return py::make_tuple(own, sentences);
}

}  // namespace

void bind_records(py::module_& module) {
  py::class_<Splitter>(module, "Splitter")
      .def(py::init<>())
      .def("feed", &feed)
      .def("finish", [](Splitter& splitter) { return to_list(splitter.finish()); })
      .def_property_readonly("inside_array", &Splitter::inside_array)
      .def_property_readonly("line", &Splitter::line);
  py::class_<PackedTexts>(module, "TextStore").def("text", &PackedTexts::at);
  module.def("pick", &pick);
  module.def("plain_records", &plain_records);
  module.def("quotes", &quotes);
  module.def("sentences", [](const py::str& text) { return sentences(view(text)); });
}

}  // namespace qagn
