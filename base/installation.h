#pragma once

#include <filesystem>
#include <string>

/// Finds the other parts of this copy of Neume, wherever it was built or moved to.
namespace neume {

std::string version();

/// The folder of the shipped models.
std::filesystem::path models_folder();

/// The link to the program of this name that a build tree keeps, or else the name alone, to be found on the PATH.
std::string helper_program(const std::string& name);

/// Loads one of Neume's own libraries, such as "neume_train", and returns the address of an `extern "C"` symbol in it.
/// The libraries that link LibTorch are reached this way, so that a run which needs none of it does not load it.
void* load_symbol(const std::string& library, const char* symbol);

}  // namespace neume
