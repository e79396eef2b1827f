#include "kernels/training_steps_cpu.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/training_steps_cpu.cpp"
#include <hwy/foreach_target.h>

#include "kernels/norm_steps-inl.h"
#include "kernels/strided_product-inl.h"
#include "kernels/window_steps-inl.h"

HWY_BEFORE_NAMESPACE();
namespace neume::cpu::HWY_NAMESPACE {

const TrainingSteps* steps_of_target() {
  static constexpr TrainingSteps kSteps{multiply_strided<Float32>,
                                        multiply_strided<Bfloat16>,
                                        pair_neighbours,
                                        pair_across,
                                        add_moments,
                                        activate,
                                        activate_backward,
                                        norm_backward,
                                        filter_windows,
                                        correlate_windows,
                                        sum_windows,
                                        scale_windows};
  return &kSteps;
}

}  // namespace neume::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace neume::cpu {

HWY_EXPORT(steps_of_target);

const TrainingSteps& training_steps() { return *HWY_DYNAMIC_DISPATCH(steps_of_target)(); }

}  // namespace neume::cpu
#endif
