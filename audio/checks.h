#pragma once

#include "audio/decoder.h"

/// The limits on all audio. The errors give the cause, and leave the recording's name to the caller.
namespace neume {

void check_rate(int rate_hz);

/// Checks the format, and that no sample is NaN or huge. The block starts `start_s` into its recording.
void check_block(const AudioBlock& block, double start_s);

}  // namespace neume
