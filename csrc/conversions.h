// Between Python's objects and the core's, for the bindings.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <string_view>
#include <vector>

#include "plain_record.h"

namespace qagn {

namespace py = pybind11;

template <class T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;
using Texts = std::vector<std::string_view>;

// Hands a vector's memory to NumPy.
template <class T>
py::array to_array(std::vector<T>&& values, py::ssize_t width = 0) {
  auto* owned = new std::vector<T>(std::move(values));
  const py::capsule owner(owned, [](void* vector) { delete static_cast<std::vector<T>*>(vector); });
  const py::ssize_t size = owned->size();
  return py::array_t<T>(width ? std::vector{size / width, width} : std::vector{size}, owned->data(), owner);
}

// Views of Python's own UTF-8. The caller holds the strings, which are immutable.
inline std::string_view view(py::handle text) {
  py::ssize_t size;
  const char* bytes = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (!bytes) throw py::error_already_set();
  return {bytes, static_cast<size_t>(size)};
}

// A field's name, made once.
inline py::handle interned(const char* name) { return PyUnicode_InternFromString(name); }

// The store of a qagn.records.plain.Texts, and where in it they start.
inline std::pair<const PackedTexts&, size_t> place_of(py::handle texts) {
  static const py::handle store = interned("store"), first = interned("first");
  return {texts.attr(store).cast<const PackedTexts&>(), texts.attr(first).cast<size_t>()};
}

inline bool is_packed(py::handle texts) { return !PyTuple_Check(texts.ptr()) && !PyList_Check(texts.ptr()); }

// Of a tuple, a list, or a qagn.records.plain.Texts.
inline Texts views(py::handle texts) {
  Texts result(py::len(texts));
  if (is_packed(texts)) {
    const auto [store, first] = place_of(texts);
    for (size_t i = 0; i < result.size(); ++i) result[i] = store.at(first + i);
  } else {
    for (size_t i = 0; i < result.size(); ++i) result[i] = view(PySequence_Fast_GET_ITEM(texts.ptr(), i));
  }
  return result;
}

void bind_corpus(py::module_& module);
void bind_records(py::module_& module);

}  // namespace qagn
