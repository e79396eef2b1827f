#include <string>

#include "base/grid.h"
#include "kernels/depthwise_cuda.h"
#include "kernels/efficientnet_fp32_cuda.h"
#include "kernels/efficientnet_layers_cuda.h"
#include "kernels/windows.h"

namespace neume::cuda {
namespace {

int packs_of(std::size_t windows) { return static_cast<int>(groups_of(windows, kTileSide)); }

TileMap map_at(const void* data, MapShape shape) {
  return {static_cast<Tile*>(const_cast<void*>(data)), groups_of(shape.channels, kTileSide),
          shape.height * shape.width};
}

TiledWeights tiled(const Pointwise& layer, const Device& device, float scale = 1) {
  return {device, layer.weights, layer.bias, scale};
}

/// The frames of a pack's windows. The stride is odd, to spread them over the banks of shared memory.
constexpr int kPackFrames = kTileSide + kWindowFrames - 1, kFrameStride = kBins + 1;

/// A block copies the frames of one pack to shared memory. Its warps then take a pixel each, with the taps as inputs.
__global__ void filter_frames(const float* frames, std::size_t rows, TiledLinear filters, int size, int stride,
                              int width, TileMap output) {
  float* near = shared_memory<float>();
  const int pack = blockIdx.x;
  for (int i = threadIdx.x; i < kPackFrames * kBins; i += blockDim.x) {
    const std::size_t row = static_cast<std::size_t>(pack) * kTileSide + i / kBins;
    near[i / kBins * kFrameStride + i % kBins] = row < rows ? frames[row * kBins + i % kBins] : 0;
  }
  __syncthreads();
  int down[4], across[4];
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const int tap = lane_index() % 4 * 4 + i;
    down[i] = tap < size * size ? tap / size - size / 2 : kBins;
    across[i] = tap % size - size / 2;
  }
  for (int pixel = warp_index(); pixel < output.pixels; pixel += blockDim.x / kWarp) {
    const auto value = [&](int window, int i) {
      const unsigned bin = pixel / width * stride + down[i], frame = pixel % width * stride + across[i];
      return bin < kBins && frame < kWindowFrames ? near[(window + frame) * kFrameStride + bin] : 0;
    };
    const Tile taps = each_pair([&](int i) {
      const int window = lane_index() / 4 + i % 2 * 8;
      return __floats2half2_rn(value(window, i / 2 * 2), value(window, i / 2 * 2 + 1));
    });
    for (int group = 0; group < output.groups; ++group) {
      Sums sums = bias_of(filters, group);
      add_product(sums, taps, load(weights_of(filters, 0, group)));
      store(output.at(pack, group, pixel), silu_of_twice(narrow(sums)));
    }
  }
}

class Stem : public WindowLayer {
 public:
  Stem(const Spatial& filters, const Device& device)
      : device_(device),
        size_(filters.size),
        stride_(filters.stride),
        output_(filters.output({kBins, kWindowFrames, 1})),
        filters_(device, filters.weights, filters.bias, kSiluScale) {
    if (size_ * size_ > kTileSide) {
      throw Error("the GPU has no fp16 kernel for a stem of size " + std::to_string(size_) + "; use --precision fp32");
    }
  }

  std::size_t workspace_bytes() const override { return 0; }

  void run(const void* input, void* output, std::size_t windows, void*) const override {
    launch(device_, filter_frames, {groups_of(windows, kTileSide), 512, kPackFrames * kFrameStride * sizeof(float)},
           static_cast<const float*>(input), windows + kWindowFrames - 1, filters_.view(), size_, stride_,
           output_.width, map_at(output, output_));
  }

 private:
  Device device_;
  int size_, stride_;
  MapShape output_;
  TiledWeights filters_;
};

constexpr int kGateWarps = 16;

/// A block computes the squeeze-and-excite gates of one pack. Its warps share out the inputs of each group of the
/// squeeze, add up their parts in shared memory, and then share out the outputs of the excitation.
__global__ void __launch_bounds__(kGateWarps* kWarp)
    find_gates(TileMap means, TiledLinear squeeze, TiledLinear excite, TileMap gates) {
  const int pack = blockIdx.x, warp = warp_index();
  const int parts = kGateWarps / squeeze.groups;
  Sums* partial = shared_memory<Sums>();                                   // [parts, squeeze.groups] tiles
  Tile* squeezed = reinterpret_cast<Tile*>(partial + kGateWarps * kWarp);  // [squeeze.groups] tiles

  Sums sums{};
  if (warp < parts * squeeze.groups) {
#pragma unroll 4
    for (int step = warp / squeeze.groups; step < squeeze.steps; step += parts) {
      Tile mean = load(means.at(pack, step));
      const Tile weights = load(weights_of(squeeze, step, warp % squeeze.groups));
      for (int band = 1; band < means.pixels; ++band) mean = mean + load(means.at(pack, step, band));
      add_product(sums, mean, weights);
    }
  }
  *share_of(partial, warp) = sums;
  __syncthreads();
  if (warp < squeeze.groups) {
    sums = bias_of(squeeze, warp);
    for (int part = 0; part < parts; ++part) sums = sums + *share_of(partial, part * squeeze.groups + warp);
    store(share_of(squeezed, warp), narrow(transformed(sums, silu)));
  }
  __syncthreads();
  for (int group = warp; group < excite.groups; group += kGateWarps) {
    Products<1, 1> products(excite, group);
    products.add<3>(0, excite.steps, [&](int step, int) { return *share_of(squeezed, step); });
    store(gates.at(pack, group), narrow(transformed(products.sums[0][0], sigmoid)));
  }
}

/// A warp projects `kPixels` pixels of one pack onto `kGroups` groups of outputs, gating its input as it reads it.
template <int kPixels, int kGroups>
__global__ void __launch_bounds__(kBlockThreads, kResidentBlocks)
    project(TileMap input, TileMap gates, TiledLinear layer, TileMap residual, TileMap output, int packs) {
  const WarpPlace place(groups_of(input.pixels, kPixels), groups_of(layer.groups, kGroups));
  if (place.pack >= packs) return;
  const int first_pixel = place.part * kPixels;
  const PixelRun pixels(input, place.pack, first_pixel);
  const Tile* gate = gates.at(place.pack, 0);
  Products<kPixels, kGroups> products(layer, place.column * kGroups);
  products.add(0, layer.steps, [&](int step, int p) { return pixels(step, p) * load(gate + step * kWarp); });
  if (residual.tiles != nullptr) {
    const PixelRun before(residual, place.pack, first_pixel);
    products.for_each([&](int p, int group, Sums& sums) { add_tile(sums, before(group, p)); });
  }
  products.for_each([&](int p, int group, const Sums& sums) {
    if (first_pixel + p < output.pixels) store(output.at(place.pack, group, first_pixel + p), narrow(sums));
  });
}

class Block : public WindowLayer {
 public:
  Block(const InvertedResidual& block, MapShape input, const LayerTarget& target)
      : device_(target.device),
        max_packs_(packs_of(target.max_windows)),
        input_(input),
        filtered_(block.depthwise.output(input)),
        output_{filtered_.height, filtered_.width, block.project.outputs},
        filter_(block, input, device_),
        squeeze_(tiled(block.squeeze, device_)),
        excite_(tiled(block.excite, device_)),
        project_(tiled(block.project, device_)) {
    if (squeeze_.view().groups > kGateWarps) {
      throw Error("the GPU has no fp16 kernel for a squeeze to " + std::to_string(block.squeeze.outputs) +
                  " channels; use --precision fp32");
    }
  }

  std::size_t workspace_bytes() const override {
    const TileMap filtered = map_at(nullptr, filtered_);
    return TileMap{nullptr, filtered.groups, filtered.pixels + filter_.bands() + 1}.bytes(max_packs_) + kSpareMapBytes;
  }

  void run(const void* input, void* output, std::size_t windows, void* workspace) const override {
    const int packs = packs_of(windows);
    const TileMap from = map_at(input, input_), filtered = map_at(workspace, filtered_);
    const TileMap means{filtered.tiles + filtered.size(packs), filtered.groups, filter_.bands()};
    const TileMap gates{means.tiles + means.size(packs), filtered.groups, 1};
    filter_.run(from, filtered, means, packs);
    launch(device_, find_gates,
           {static_cast<std::size_t>(packs), kGateWarps * kWarp, kGateWarps * kWarp * (sizeof(Sums) + sizeof(Tile))},
           means, squeeze_.view(), excite_.view(), gates);

    const bool adds_input =
        input_.height == output_.height && input_.width == output_.width && input_.channels == output_.channels;
    const TiledLinear layer = project_.view();
    const auto run_projection = [&](auto kernel, int pixels, int groups) {
      const std::size_t pack_warps = groups_of(filtered.pixels, pixels) * groups_of(layer.groups, groups);
      launch(device_, kernel, warp_each(packs * pack_warps, kBlockWarps), filtered, gates, layer,
             adds_input ? from : TileMap{}, map_at(output, output_), packs);
    };
    // The groups are shared evenly among as few warps as have the registers for them.
    switch (groups_of(layer.groups, groups_of(layer.groups, 4))) {
      case 1:
        return run_projection(project<6, 1>, 6, 1);
      case 2:
        return run_projection(project<3, 2>, 3, 2);
      case 3:
        return run_projection(project<3, 3>, 3, 3);
      default:
        return run_projection(project<3, 4>, 3, 4);
    }
  }

 private:
  Device device_;
  int max_packs_;
  MapShape input_, filtered_, output_;
  ExpandAndFilter filter_;
  TiledWeights squeeze_, excite_, project_;
};

constexpr int kHeadPixels = 6, kHeadGroups = 2;

/// A warp computes the mean of silu(head(input)) for `kHeadGroups` groups of one pack.
__global__ void __launch_bounds__(kBlockThreads, kResidentBlocks)
    pool_head(TileMap input, TiledLinear head, TileMap means, int packs) {
  const WarpPlace place(1, groups_of(head.groups, kHeadGroups));
  if (place.pack >= packs) return;
  const int first_group = place.column * kHeadGroups;
  Sums totals[kHeadGroups]{};
#pragma unroll 1
  for (int first = 0; first < input.pixels; first += kHeadPixels) {
    Products<kHeadPixels, kHeadGroups> products(head, first_group);
    products.add(0, head.steps, PixelRun(input, place.pack, first));
    products.for_each([&](int p, int group, const Sums& sums) {
      if (first + p < input.pixels) add_tile(totals[group - first_group], silu_of_twice(narrow(sums)));
    });
  }
  const float scale = 1.0F / input.pixels;
#pragma unroll
  for (int g = 0; g < kHeadGroups; ++g) {
    if (first_group + g >= head.groups) break;
    store(means.at(place.pack, first_group + g),
          narrow(transformed(totals[g], [&](float sum) { return sum * scale; })));
  }
}

/// A warp computes 16 outputs of one pack.
__global__ void classify(TileMap means, TiledLinear layer, int outputs, std::size_t windows, float* logits) {
  const WarpPlace place(1, layer.groups);
  const std::size_t first_window = static_cast<std::size_t>(place.pack) * kTileSide;
  if (first_window >= windows) return;
  Products<1, 1> products(layer, place.column);
  products.add<8>(0, layer.steps, PixelRun(means, place.pack, 0));
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const std::size_t window = first_window + lane_index() / 4 + i % 2 * 8;
    const int output = place.column * kTileSide + lane_index() % 4 * 4 + i / 2 * 2;
    const float2 pair = products.sums[0][0].pairs[i];
    if (window < windows && output < outputs) logits[window * outputs + output] = pair.x;
    if (window < windows && output + 1 < outputs) logits[window * outputs + output + 1] = pair.y;
  }
}

class Classifier : public WindowLayer {
 public:
  Classifier(const Pointwise& head, const Pointwise& classifier, MapShape input, const LayerTarget& target)
      : device_(target.device),
        max_packs_(packs_of(target.max_windows)),
        outputs_(classifier.outputs),
        input_(input),
        means_{1, 1, head.outputs},
        head_(tiled(head, device_, kSiluScale)),
        classifier_(tiled(classifier, device_)) {}

  std::size_t workspace_bytes() const override { return map_at(nullptr, means_).bytes(max_packs_); }

  void run(const void* input, void* output, std::size_t windows, void* workspace) const override {
    const std::size_t packs = packs_of(windows);
    const TileMap means = map_at(workspace, means_);
    launch(device_, pool_head, warp_each(packs * groups_of(means.groups, kHeadGroups), kBlockWarps),
           map_at(input, input_), head_.view(), means, packs_of(windows));
    launch(device_, classify, warp_each(packs * classifier_.view().groups, 2), means, classifier_.view(), outputs_,
           windows, static_cast<float*>(output));
  }

 private:
  Device device_;
  int max_packs_, outputs_;
  MapShape input_, means_;
  TiledWeights head_, classifier_;
};

}  // namespace

std::size_t preferred_windows(const Device& device) {
  constexpr int kPacksPerMultiprocessor = 4;
  return kPacksPerMultiprocessor * kTileSide * attribute(device, cudaDevAttrMultiProcessorCount);
}

std::unique_ptr<WindowLayer> make_stem(const Spatial& filters, const LayerTarget& target) {
  if (target.precision == Precision::kFloat32) return fp32::make_stem(filters, target);
  return std::make_unique<Stem>(filters, target.device);
}

std::unique_ptr<WindowLayer> make_inverted_residual(const InvertedResidual& block, MapShape input,
                                                    const LayerTarget& target) {
  if (target.precision == Precision::kFloat32) return fp32::make_inverted_residual(block, input, target);
  return std::make_unique<Block>(block, input, target);
}

std::unique_ptr<WindowLayer> make_classifier(const Pointwise& head, const Pointwise& classifier, MapShape input,
                                             const LayerTarget& target) {
  if (target.precision == Precision::kFloat32) return fp32::make_classifier(head, classifier, input, target);
  return std::make_unique<Classifier>(head, classifier, input, target);
}

}  // namespace neume::cuda
