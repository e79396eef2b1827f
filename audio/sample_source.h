#pragma once

#include <cstddef>
#include <functional>
#include <span>

namespace neume {

/// A stream of mono samples. A call fills its argument and returns its size, or less once the stream ends.
using SampleSource = std::function<std::size_t(std::span<float>)>;

/// Makes one stream of another.
using SampleFilter = std::function<SampleSource(SampleSource)>;

}  // namespace neume
