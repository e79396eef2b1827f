#pragma once

#include <memory>

#include "infer/checkpoint.h"
#include "infer/frame_model.h"
#include "models/torch.h"

namespace neume {

struct Prediction {
  torch::Tensor outputs_BTK;       ///< Clips, frames, and the outputs of the network's `Head`, as floats.
  torch::Tensor log_salience_BTF;  ///< With `Head::kCurve`, the log-probability of each bin being the pitch.
  torch::Tensor features_BTK;      ///< In training, a guess at a teacher's features, if the network makes one.
};

/// A network from CQT frames to frame outputs. A new architecture is a subclass and a line in network.cpp.
class Network : public torch::nn::Module {
 public:
  /// `frames_BTF` holds clips, frames and levelled CQT bins. The prediction lacks the `trimmed()` frames of each clip.
  virtual Prediction forward(const torch::Tensor& frames_BTF) = 0;

  virtual Context context() const = 0;
  /// The frames at each end that get no outputs. A network that pads with zeros has none.
  virtual Context trimmed() const { return {}; }

  /// The share of hidden values that training drops.
  double dropout = 0;
};

/// A network with fresh weights, of the architecture, hyperparameters and head that `checkpoint` names. Fills in the
/// hyperparameters' defaults, so that a later change to them cannot alter a saved network.
std::shared_ptr<Network> make_network(Checkpoint& checkpoint);

std::shared_ptr<Network> make_baseline(Checkpoint& checkpoint);
std::shared_ptr<Network> make_efficientnet(Checkpoint& checkpoint);
std::shared_ptr<Network> make_harmonic(Checkpoint& checkpoint);

}  // namespace neume
