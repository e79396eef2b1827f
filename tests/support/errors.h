#pragma once

#include <gmock/gmock.h>

#include <string>

#include "neume/error.h"

namespace neume {

/// Matches a function that throws an `Error` whose message holds `text`.
inline auto fails_with(const std::string& text) { return testing::ThrowsMessage<Error>(testing::HasSubstr(text)); }

}  // namespace neume
