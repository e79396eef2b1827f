#pragma once

#include "kernels/cqt.h"

namespace neume::cpu {

std::unique_ptr<Cqt::Backend> make_cqt(const Device& device, Cqt::Output output);

}  // namespace neume::cpu
