#pragma once

#include "models/network.h"
#include "train/corpus.h"

namespace neume {

/// The loss of a prediction for the frames of `labels`. It is finite even if no frame sounds.
torch::Tensor notes_loss(const Prediction& prediction, const Crops& labels, Head head, const LossOptions& options);

}  // namespace neume
