#include "export/onnx.h"

#include "base/grid.h"
#include "base/names.h"
#include "export/networks.h"
#include "infer/engines.h"

namespace neume {
namespace {

using Drawing = void (*)(OnnxGraph&, const Checkpoint&);

constexpr Names<Drawing, 2> kDrawings{{{"efficientnet", draw_efficientnet}, {"harmonic", draw_harmonic}}};

std::string write_onnx(const Checkpoint& checkpoint) {
  const Drawing draw = value_named(kDrawings, checkpoint.architecture, "the architecture to export to ONNX");
  // The engine also refuses weights that do not fit each other.
  const Context context = make_fused_model(checkpoint, {Device::cpu(1), true, 1})->context();
  OnnxGraph graph(checkpoint.architecture);
  draw(graph, checkpoint);
  return graph.finish({{"architecture", checkpoint.architecture},
                       {"head", std::string(name_of(kHeads, checkpoint.head))},
                       {"level", std::string(name_of(kLevels, checkpoint.level))},
                       {"decoder", std::string(name_of(kDecoderRules, checkpoint.decoder.rules))},
                       {"onset_threshold", fmt::to_string(checkpoint.decoder.onset_threshold)},
                       {"silence_threshold", fmt::to_string(checkpoint.decoder.silence_threshold)},
                       {"shift_s", fmt::to_string(checkpoint.decoder.shift_s)},
                       {"past_frames", fmt::to_string(context.past)},
                       {"future_frames", fmt::to_string(context.future)},
                       {"sample_rate_hz", fmt::to_string(kSampleRateHz)},
                       {"hop_samples", fmt::to_string(kHopSamples)},
                       {"bins_per_octave", fmt::to_string(kBinsPerOctave)},
                       {"lowest_midi", fmt::to_string(kLowestMidi)},
                       {"training_data", fmt::to_string(fmt::join(checkpoint.training_data, ", "))}});
}

}  // namespace
}  // namespace neume

extern "C" {
neume::OnnxWriter neume_onnx_writer = neume::write_onnx;
}
