#include "base/installation.h"

#include <dlfcn.h>

#include "base/error.h"

namespace neume {
namespace {

/// Found as the library loads, since the path that it was loaded by may be relative to a folder that is later left.
const std::filesystem::path kLibraryFolder = [] {
  Dl_info self{};
  dladdr(&kLibraryFolder, &self);
  std::error_code absent;
  return std::filesystem::canonical(self.dli_fname, absent).parent_path();
}();

}  // namespace

std::string version() { return NEUME_VERSION; }

std::filesystem::path models_folder() { return kLibraryFolder.parent_path() / "share" / "neume" / "models"; }

std::string helper_program(const std::string& name) {
  const auto link = kLibraryFolder.parent_path() / "libexec" / "neume" / name;
  std::error_code absent;
  return std::filesystem::exists(link, absent) ? link.string() : name;
}

void* load_symbol(const std::string& library, const char* symbol) {
  const auto path = kLibraryFolder / (NEUME_LIBRARY_PREFIX + library + NEUME_LIBRARY_SUFFIX);
  if (!std::filesystem::exists(path)) {
    fail(
        "this needs the full build of Neume, with LibTorch: clone its repository, and there type scripts/run in place "
        "of neume");
  }
  void* handle = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  void* address = handle != nullptr ? dlsym(handle, symbol) : nullptr;
  if (address == nullptr) fail("cannot load {}: {}", path.string(), dlerror());
  return address;
}

}  // namespace neume
