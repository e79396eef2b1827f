#pragma once

#include <gtest/gtest.h>

#include "kernels/device.h"
#include "models/torch_device.h"

namespace neume {

/// A test of LibTorch on a GPU.
class TorchGpuTest : public testing::Test {
 protected:
  void SetUp() override {
    if (!kTorchHasCuda || usable_gpus().empty()) GTEST_SKIP() << "there is no usable GPU, or LibTorch has no CUDA code";
    at::globalContext().setAllowTF32CuBLAS(false);  // An earlier test may have trained.
  }
};

}  // namespace neume
