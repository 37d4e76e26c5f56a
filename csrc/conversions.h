// Between Python's objects and the core's, for the bindings.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <string_view>
#include <vector>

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

inline Texts views(py::handle texts) {
  Texts result;
  result.reserve(py::len(texts));
  for (const py::handle text : texts.cast<py::tuple>()) result.push_back(view(text));
  return result;
}

void bind_corpus(py::module_& module);

}  // namespace qagn
