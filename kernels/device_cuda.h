#pragma once

#include "kernels/device.h"

/// The CUDA half of `Device`.
namespace neume::cuda {

std::vector<GpuInfo> usable_gpus();
std::shared_ptr<void> create_stream(int index);
void synchronize(const Device& device);
std::size_t free_bytes(const Device& device);
void copy(const Device& device, const void* from, void* to, std::size_t bytes);
std::function<void()> record(const Device& device, const std::function<void()>& queue_work);
Allocation allocate(const Device& device, std::size_t bytes, Memory memory);

}  // namespace neume::cuda
