// The first and last layers. The blocks between them are in inverted_residual_cpu.cpp.
#include "kernels/efficientnet_layers_cpu.h"

#include <algorithm>
#include <vector>

#include "base/grid.h"
#include "kernels/pointwise_cpu.h"
#include "kernels/windows.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/efficientnet_layers_cpu.cpp"
#include <hwy/foreach_target.h>

#include "kernels/activation-inl.h"

HWY_BEFORE_NAMESPACE();
namespace neume::cpu::HWY_NAMESPACE {
namespace {

/// A column of the output is a matrix product whose rows slide along the frames under it, padded with zeros. One that
/// meets no padding is the same in every window that has it, so those of the latest frames are kept.
class CpuStem final : public WindowLayer {
 public:
  CpuStem(const Spatial& filters, Precision precision)
      : precision_(precision),
        stride_(filters.stride),
        radius_(filters.size / 2),
        frame_size_(kBins + 2 * radius_),
        output_(filters.output({kBins, kWindowFrames, 1})) {
    const std::size_t size = filters.size;
    std::vector<float> by_frame(filters.weights.size());
    for (std::size_t i = 0; i < by_frame.size(); ++i) {
      const std::size_t tap = i % (size * size);
      by_frame[i - tap + tap % size * size + tap / size] = filters.weights[i];
    }
    matrix_ = cpu::make_matrix(by_frame, filters.bias);
    for (std::size_t x = 0; x < size; ++x)
      runs_.push_back({static_cast<std::ptrdiff_t>(x * frame_size_), x * size, size});
  }

  std::size_t workspace_bytes() const override { return layout_.bytes(); }

  void run(const void* input, void* output, std::size_t windows, void* workspace) const override {
    const Rows<const float> frames{static_cast<const float*>(input), kBins};
    const Rows<float> padded{static_cast<float*>(workspace) + padded_at_, frame_size_};
    const Rows<float> columns{static_cast<float*>(workspace) + columns_at_, column_size()};
    std::fill(padded[0], padded[kWindowFrames + 2 * radius_], 0.0F);
    for (std::size_t window = 0; window < windows; ++window) {
      for (int i = 0; i < kWindowFrames; ++i) std::copy_n(frames[window + i], kBins, padded[radius_ + i] + radius_);
      float* map = static_cast<float*>(output) + window * output_.size();
      for (std::size_t centre = 0; centre < kWindowFrames; centre += stride_, map += output_.channels) {
        float* column = columns[is_inner(centre) ? (window + centre) % kWindowFrames : kWindowFrames];
        if (!(is_inner(centre) && is_inner(centre + stride_) && window >= stride_)) {
          matrix_->multiply({.rows = static_cast<std::size_t>(output_.height),
                             .input = {padded[centre], stride_},
                             .output = {column, static_cast<std::size_t>(output_.channels)},
                             .runs = runs_});
          silu({column, column_size()}, precision_);
        }
        place(column, map);
      }
    }
  }

 private:
  std::size_t column_size() const { return static_cast<std::size_t>(output_.height) * output_.channels; }

  /// Whether a filter centred on this frame of a window meets no padding.
  bool is_inner(std::size_t centre) const { return centre >= radius_ && centre + radius_ < kWindowFrames; }

  void place(const float* column, float* map) const {
    const std::size_t channels = output_.channels;
    const std::size_t step_down = channels * output_.width;
    for (const float* end = column + column_size(); column != end; column += channels, map += step_down) {
      for (std::size_t i = 0; i < channels; i += kLanes) hn::StoreU(hn::LoadU(kFloat, column + i), kFloat, map + i);
    }
  }

  Precision precision_;
  std::size_t stride_, radius_, frame_size_;
  MapShape output_;
  std::unique_ptr<Matrix> matrix_;
  std::vector<InputRun> runs_;
  WorkspaceLayout layout_;
  std::size_t padded_at_ = layout_.add((kWindowFrames + 2 * radius_) * frame_size_);
  std::size_t columns_at_ = layout_.add((kWindowFrames + 1) * column_size());
};

/// Each panel of the head's channels is averaged as soon as it is computed.
class CpuClassifier final : public WindowLayer {
 public:
  CpuClassifier(const Pointwise& head, const Pointwise& classifier, MapShape input, const LayerTarget& target)
      : precision_(target.precision),
        positions_(static_cast<std::size_t>(input.height) * input.width),
        inputs_(head.inputs),
        channels_(head.outputs),
        outputs_(classifier.outputs),
        head_(make_pointwise(head, target.precision)),
        classifier_(make_pointwise(classifier, Precision::kFloat32)),
        packed_at_(layout_.add(target.max_windows * positions_ * head_->packed_size())),
        panel_at_(layout_.add(target.max_windows * positions_ * head_->panel_width())),
        means_at_(layout_.add(target.max_windows * channels_)) {}

  std::size_t workspace_bytes() const override { return layout_.bytes(); }

  void run(const void* input, void* output, std::size_t windows, void* workspace) const override {
    auto* space = static_cast<float*>(workspace);
    const std::size_t rows = windows * positions_;
    const auto packed = head_->pack({static_cast<const float*>(input), inputs_}, rows, nullptr, space + packed_at_);
    const Rows<float> means{space + means_at_, channels_};
    const std::size_t width = head_->panel_width();
    for (std::size_t first = 0; first < channels_; first += width) {
      const Rows<float> panel{space + panel_at_, std::min(width, channels_ - first)};
      head_->multiply_panel({.rows = rows, .input = packed, .output = panel}, first / width);
      silu({panel.data, rows * panel.stride}, precision_);
      for (std::size_t window = 0; window < windows; ++window) {
        average({panel[window * positions_], panel.stride}, means[window] + first);
      }
    }
    classifier_->multiply({.rows = windows, .input = means, .output = {static_cast<float*>(output), outputs_}});
  }

 private:
  void average(Rows<const float> map, float* means) const {
    const Floats share = hn::Set(kFloat, 1 / static_cast<float>(positions_));
    for (std::size_t i = 0; i < map.stride; i += kLanes) {
      Floats total = hn::Zero(kFloat);
      for (std::size_t row = 0; row < positions_; ++row) total = hn::Add(total, hn::LoadU(kFloat, map[row] + i));
      hn::StoreU(hn::Mul(total, share), kFloat, means + i);
    }
  }

  Precision precision_;
  std::size_t positions_, inputs_, channels_, outputs_;
  std::unique_ptr<Matrix> head_, classifier_;
  WorkspaceLayout layout_;
  std::size_t packed_at_, panel_at_, means_at_;
};

}  // namespace

std::unique_ptr<WindowLayer> make_stem(const Spatial& filters, Precision precision) {
  return std::make_unique<CpuStem>(filters, precision);
}

std::unique_ptr<WindowLayer> make_classifier(const Pointwise& head, const Pointwise& classifier, MapShape input,
                                             const LayerTarget& target) {
  return std::make_unique<CpuClassifier>(head, classifier, input, target);
}

}  // namespace neume::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace neume::cpu {

HWY_EXPORT(make_stem);
HWY_EXPORT(make_classifier);

std::unique_ptr<WindowLayer> make_stem(const Spatial& filters, Precision precision) {
  return HWY_DYNAMIC_DISPATCH(make_stem)(filters, precision);
}

std::unique_ptr<WindowLayer> make_classifier(const Pointwise& head, const Pointwise& classifier, MapShape input,
                                             const LayerTarget& target) {
  return HWY_DYNAMIC_DISPATCH(make_classifier)(head, classifier, input, target);
}

}  // namespace neume::cpu
#endif
