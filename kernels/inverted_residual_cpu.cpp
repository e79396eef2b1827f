#include <algorithm>

#include "kernels/efficientnet_layers_cpu.h"
#include "kernels/pointwise_cpu.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/inverted_residual_cpu.cpp"
#include <hwy/foreach_target.h>

#include "kernels/depthwise-inl.h"

HWY_BEFORE_NAMESPACE();
namespace neume::cpu::HWY_NAMESPACE {
namespace {

/// The windows that go through a block together: as many as keep its rows few enough for the first cache levels.
std::size_t group_size(MapShape input) {
  constexpr std::size_t kMaxRows = 264;
  return std::clamp<std::size_t>(kMaxRows / (input.height * input.width), 1, kPreferredWindows);
}

/// The expanded map is never whole: each panel of its channels goes straight through the depthwise filter. The
/// result, `hidden`, waits for the gates of squeeze-and-excite, which are applied as it is packed for the projection.
template <Precision kPrecision>
class CpuInvertedResidual final : public WindowLayer {
 public:
  CpuInvertedResidual(const InvertedResidual& block, MapShape input)
      : input_(input),
        output_(block.depthwise.output(input)),
        channels_(block.depthwise.channels),
        squeezed_(block.squeeze.outputs),
        group_(group_size(input)),
        // An odd number of cache lines spreads a column of `hidden` over all of the cache's sets.
        hidden_stride_(channels_ | 16U),
        expand_(block.expand.outputs == 0 ? nullptr : make_pointwise(block.expand, kPrecision)),
        squeeze_(make_pointwise(block.squeeze, kPrecision)),
        excite_(make_pointwise(block.excite, kPrecision)),
        project_(make_pointwise(block.project, kPrecision)),
        depthwise_(block.depthwise, input, group_) {
    output_.channels = block.project.outputs;
    const std::size_t input_rows = expand_ ? group_ * positions(input_) : 0;
    const std::size_t output_rows = group_ * positions(output_);
    columns_at_ = layout_.add(depthwise_.columns_size());
    squeezed_at_ = layout_.add(group_ * squeezed_);
    panel_at_ = layout_.add(expand_ ? input_rows * expand_->panel_width() : 0);
    gates_at_ = layout_.add(group_ * channels_);
    hidden_at_ = layout_.add(output_rows * hidden_stride_);
    packed_at_ =
        layout_.add(std::max({expand_ ? input_rows * expand_->packed_size() : 0, group_ * squeeze_->packed_size(),
                              group_ * excite_->packed_size(), output_rows * project_->packed_size()}));
  }

  std::size_t workspace_bytes() const override { return layout_.bytes(); }

  void run(const void* input, void* output, std::size_t windows, void* workspace) const override {
    auto* space = static_cast<float*>(workspace);
    std::fill(space, space + panel_at_, 0.0F);  // The columns' padding, and that of the squeezed values' last vector.
    for (std::size_t first = 0; first < windows; first += group_) {
      const std::size_t count = std::min(group_, windows - first);
      const float* maps = static_cast<const float*>(input) + first * input_.size();
      expand_and_filter({maps, static_cast<std::size_t>(input_.channels)}, count, space);
      squeeze_and_excite(count, space);
      project(maps, count, space, static_cast<float*>(output) + first * output_.size());
    }
  }

 private:
  static std::size_t positions(MapShape map) { return static_cast<std::size_t>(map.height) * map.width; }

  Rows<float> hidden(float* space) const { return {space + hidden_at_, hidden_stride_}; }
  /// These hold the means of `hidden` until the gates replace them.
  Rows<float> gates(float* space) const { return {space + gates_at_, channels_}; }

  void expand_and_filter(Rows<const float> input, std::size_t windows, float* space) const {
    float* columns = space + columns_at_;
    Product product{.rows = windows * positions(input_)};
    if (expand_) {
      product.input = expand_->pack(input, product.rows, nullptr, space + packed_at_);
      product.output = {space + panel_at_, expand_->panel_width()};
    }
    for (std::size_t channel = 0; channel < channels_; channel += kLanes) {
      if (expand_) {
        const auto [panel, width] = product.output;
        if (channel % width == 0) expand_->multiply_panel(product, channel / width);
        depthwise_.load_silu({panel + channel % width, width}, windows, columns);
      } else {
        depthwise_.load({input.data + channel, input.stride}, windows, columns);
      }
      depthwise_.filter(columns, windows, channel, hidden(space), gates(space));
    }
  }

  void squeeze_and_excite(std::size_t windows, float* space) const {
    const Rows<float> squeezed{space + squeezed_at_, squeezed_};
    apply(*squeeze_, gates(space), windows, space + packed_at_, squeezed);
    silu({squeezed.data, round_up(windows * squeezed_, kLanes)}, Precision::kFloat32);
    apply(*excite_, squeezed, windows, space + packed_at_, gates(space));
    sigmoid({gates(space).data, windows * channels_});
  }

  void project(const float* input, std::size_t windows, float* space, float* output) const {
    const std::size_t rows = positions(output_);
    const Rows<float> packed{space + packed_at_, project_->packed_size()};
    for (std::size_t window = 0; window < windows; ++window) {
      project_->pack({hidden(space)[window * rows], hidden_stride_}, rows, gates(space)[window], packed[window * rows]);
    }
    const bool same_shape = rows == positions(input_) && output_.channels == input_.channels;
    project_->multiply({.rows = windows * rows,
                        .input = packed,
                        .output = {output, static_cast<std::size_t>(output_.channels)},
                        .residual = same_shape ? input : nullptr});
  }

  MapShape input_, output_;
  std::size_t channels_, squeezed_, group_, hidden_stride_;
  std::unique_ptr<Matrix> expand_, squeeze_, excite_, project_;
  Depthwise<kPrecision> depthwise_;
  WorkspaceLayout layout_;
  std::size_t columns_at_, squeezed_at_, panel_at_, gates_at_, hidden_at_, packed_at_;
};

}  // namespace

std::unique_ptr<WindowLayer> make_inverted_residual(const InvertedResidual& block, MapShape input,
                                                    Precision precision) {
  if (precision == Precision::kFloat32) return std::make_unique<CpuInvertedResidual<Precision::kFloat32>>(block, input);
  return std::make_unique<CpuInvertedResidual<Precision::kReduced>>(block, input);
}

}  // namespace neume::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace neume::cpu {

HWY_EXPORT(make_inverted_residual);

std::unique_ptr<WindowLayer> make_inverted_residual(const InvertedResidual& block, MapShape input,
                                                    Precision precision) {
  return HWY_DYNAMIC_DISPATCH(make_inverted_residual)(block, input, precision);
}

}  // namespace neume::cpu
#endif
