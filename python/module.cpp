#include <exception>

#include "base/installation.h"
#include "neume/error.h"
#include "python/bindings.h"

namespace neume::python {
namespace {

/// A message may hold a file's name, which need not be UTF-8.
void set_error(const char* kind, const Error& error) {
  const nb::object message = nb::steal(PyUnicode_DecodeFSDefault(error.what()));
  PyErr_SetObject(nb::module_::import_("neume._errors").attr(kind).ptr(), message.ptr());
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const UsageError& error) {
    set_error("UsageError", error);
  } catch (const Error& error) {
    set_error("Error", error);
  }
}

}  // namespace
}  // namespace neume::python

NB_MODULE(core, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace neume::python;
  nb::register_exception_translator(translate);
  module.attr("version") = neume::version();
  bind_inference(module);
  bind_notes(module);
}
