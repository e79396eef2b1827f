#pragma once

#include "kernels/cqt.h"

namespace neume::cuda {

std::unique_ptr<Cqt::Backend> make_cqt(const Device& device, std::size_t max_rows, Cqt::Output output);

}  // namespace neume::cuda
