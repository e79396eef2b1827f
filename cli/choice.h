#pragma once

#include <string>

#include "base/names.h"
#include "cli/command.h"

namespace neume::cli {

/// Declares an option whose value is one of `names`.
template <typename Value, std::size_t Count, typename Target>
CLI::Option* add_choice(CLI::App& app, const std::string& option, const Names<Value, Count>& names, Target& target,
                        const std::string& help) {
  const auto set = [&names, &target, option](const std::string& name) {
    try {
      target = value_named(names, name, option);
    } catch (const Error& error) {
      throw UsageError(error.what());
    }
  };
  return app.add_option_function<std::string>(option, set, help)
      ->type_name(fmt::format("{}", fmt::join(std::views::keys(names), "|")));
}

}  // namespace neume::cli
