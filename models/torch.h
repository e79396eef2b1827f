#pragma once

// The parts of LibTorch that Neume uses. All of torch/torch.h would take much longer to compile.
#include <torch/nn/modules/batchnorm.h>
#include <torch/nn/modules/conv.h>
#include <torch/nn/modules/linear.h>
#include <torch/types.h>
#include <torch/utils.h>
