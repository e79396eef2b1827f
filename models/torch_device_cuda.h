#pragma once

#include <c10/core/Stream.h>

#include <functional>

#include "kernels/device.h"

namespace neume::cuda {

c10::Stream torch_stream(const Device& device);
Device current_torch_device(int index);
std::function<void()> record_tensor_work(const std::function<void()>& work);

}  // namespace neume::cuda
