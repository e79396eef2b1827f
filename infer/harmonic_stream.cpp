#include <numeric>

#include "base/grid.h"
#include "infer/harmonic_network.h"
#include "infer/row_window.h"

namespace neume {
namespace {

/// A layer with the input rows that its next outputs still need. Its outputs lag its inputs by `context.future`.
class RunningLayer {
 public:
  RunningLayer(const HarmonicNetwork::Layer& layer, std::size_t input_size, std::size_t output_size, bool residual)
      : layer_(layer),
        input_size_(input_size),
        output_size_(output_size),
        residual_(residual),
        window_(input_size, layer.context.total()) {}

  std::span<const float> push(std::span<const float> rows) {
    const auto input = window_.extend(rows);
    output_.resize(input.size() / input_size_ * output_size_);
    layer_.convolution->run_inner(input, residual_ ? input : std::span<const float>(), output_);
    return std::span(output_).subspan(layer_.context.past * output_size_, rows.size() / input_size_ * output_size_);
  }

 private:
  const HarmonicNetwork::Layer& layer_;
  std::size_t input_size_, output_size_;
  bool residual_;
  RowWindow window_;
  std::vector<float> output_;
};

int lag_of(std::span<const HarmonicNetwork::Layer> layers) {
  return std::accumulate(layers.begin(), layers.end(), 0,
                         [](int lag, const auto& layer) { return lag + layer.context.future; });
}

/// The engine's steps. An array that skips some of them is delayed by as much as they lag.
class HarmonicStream final : public StreamModel {
 public:
  HarmonicStream(const HarmonicNetwork& network, std::size_t max_rows) : net_(network) {
    for (const auto& layer : net_.pitch_layers) {
      const bool first = pitch_layers_.empty();
      pitch_layers_.emplace_back(layer, first ? stack_size_ : features_size_, features_size_, !first);
    }
    for (const auto& layer : net_.time_layers) time_layers_.emplace_back(layer, net_.width(), net_.width(), true);
    // No layer turns zeros into zeros, so the windows are filled by running it.
    const std::vector<float> silence(max_rows * kBins);
    for (int rows = 0; rows < net_.plan.context.total(); rows += static_cast<int>(max_rows)) push(silence);
  }

  std::span<const float> push(std::span<const float> frames) override {
    const std::size_t rows = frames.size() / kBins;
    const auto sized = [rows](std::vector<float>& values, std::size_t row_size) {
      values.resize(rows * row_size);
      return std::span(values);
    };
    stack_harmonics(frames, net_.plan.stack, sized(spectrum_, kSpectrumChannels), sized(stack_, stack_size_),
                    net_.device);

    std::span<const float> features = stack_;
    for (RunningLayer& layer : pitch_layers_) features = layer.push(features);
    find_pitch(features, net_.readout.span(), net_.bins(), sized(salience_, net_.bins()), sized(pitch_, 2),
               net_.device);

    net_.from_pitch.convolution->run(follow(features, rows), {}, sized(from_pitch_, net_.width()));
    net_.from_spectrum.convolution->run(late_spectrum_.delay(spectrum_), from_pitch_, sized(state_, net_.width()));
    std::span<const float> state = state_;
    for (RunningLayer& layer : time_layers_) state = layer.push(state);
    net_.output->run(state, {}, sized(logits_, kChannelMultiple));
    join_outputs(logits_, late_pitch_.delay(pitch_), sized(outputs_, output_count(Head::kCurve)), net_.device);
    return outputs_;
  }

 private:
  std::span<const float> follow(std::span<const float> features, std::size_t rows) {
    const std::size_t row_size = net_.plan.follow.outputs();
    followed_.resize((follow_rows_ + rows) * row_size);
    follow_pitch(features_window_.extend(features), stack_window_.extend(late_stack_.delay(stack_)),
                 salience_window_.extend(salience_), pitch_window_.extend(pitch_), net_.plan.follow, followed_,
                 net_.device);
    return std::span(followed_).subspan(net_.follow_context.past * row_size, rows * row_size);
  }

  const HarmonicNetwork& net_;
  std::size_t stack_size_ = net_.bins() * kStackChannels;
  std::size_t features_size_ = net_.bins() * net_.channels();
  std::size_t follow_rows_ = net_.follow_context.total();
  std::size_t pitch_lag_ = lag_of(net_.pitch_layers);

  std::vector<RunningLayer> pitch_layers_, time_layers_;
  RowWindow features_window_{features_size_, follow_rows_};
  RowWindow stack_window_{stack_size_, follow_rows_};
  RowWindow salience_window_{static_cast<std::size_t>(net_.bins()), follow_rows_};
  RowWindow pitch_window_{2, follow_rows_};
  RowWindow late_stack_{stack_size_, pitch_lag_};
  RowWindow late_spectrum_{kSpectrumChannels, pitch_lag_ + net_.follow_context.future};
  RowWindow late_pitch_{2, net_.plan.context.future - pitch_lag_};
  std::vector<float> spectrum_, stack_, salience_, pitch_, followed_, from_pitch_, state_, logits_, outputs_;
};

}  // namespace

std::unique_ptr<StreamModel> make_harmonic_stream(const HarmonicNetwork& network, std::size_t max_rows) {
  return std::make_unique<HarmonicStream>(network, max_rows);
}

}  // namespace neume
