#include "base/installation.h"

#include <dlfcn.h>

#include "base/error.h"

namespace neume {
namespace {

std::filesystem::path library_folder() {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&library_folder), &self);
  return std::filesystem::canonical(self.dli_fname).parent_path();
}

}  // namespace

std::string version() { return NEUME_VERSION; }

std::filesystem::path models_folder() { return library_folder().parent_path() / "share" / "neume" / "models"; }

void* load_symbol(const std::string& library, const char* symbol) {
  const auto path = library_folder() / (NEUME_LIBRARY_PREFIX + library + NEUME_LIBRARY_SUFFIX);
  if (!std::filesystem::exists(path)) fail("this needs a build of Neume with LibTorch, which scripts/run makes");
  void* handle = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  void* address = handle != nullptr ? dlsym(handle, symbol) : nullptr;
  if (address == nullptr) fail("cannot load {}: {}", path.string(), dlerror());
  return address;
}

}  // namespace neume
