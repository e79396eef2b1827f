#pragma once

#include <span>
#include <string>

#include "models/torch.h"

namespace neume {

/// Fixes every weight outside the named modules, and the statistics of every other batch norm. With no names, all of
/// the network learns. Throws an `Error` for a name that holds no weights.
void freeze_all_but(torch::nn::Module& network, std::span<const std::string> names);

}  // namespace neume
