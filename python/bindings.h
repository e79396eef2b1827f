#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <span>
#include <vector>

#include "base/names.h"
#include "neume/note.h"

/// The module `neume._native.core`, which neume/_native/core.pyi describes. It trades in tuples and arrays; the
/// classes, the defaults and the documentation that users see are in Python.
namespace neume::python {

namespace nb = nanobind;

using Table = nb::ndarray<nb::numpy, float, nb::ndim<2>>;
using Curve = nb::ndarray<nb::numpy, double, nb::shape<-1, 3>, nb::c_contig>;

/// Hands `values` over to a NumPy array with this many columns.
template <typename Array, typename Value>
Array to_array(std::vector<Value> values, std::size_t columns) {
  auto* owned = new std::vector<Value>(std::move(values));
  const nb::capsule owner(owned, [](void* vector) noexcept { delete static_cast<std::vector<Value>*>(vector); });
  return Array(owned->data(), {owned->size() / columns, columns}, owner);
}

/// Runs `work` while other Python threads go on.
template <typename Work>
auto without_gil(const Work& work) {
  const nb::gil_scoped_release released;
  return work();
}

/// The value of an argument that is one of `names`.
template <typename Value, std::size_t Count>
Value choice(const Names<Value, Count>& names, const std::string& name, const char* what) {
  try {
    return value_named(names, name, what);
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
}

nb::tuple to_python(const Note& note);
nb::list to_python(std::span<const Note> notes);
Curve to_python(std::span<const PitchPoint> curve);

void bind_inference(nb::module_& module);
void bind_notes(nb::module_& module);

}  // namespace neume::python
