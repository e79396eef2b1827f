// The little that the kernels call in Highway's library, for scripts/test-arm, which has only its headers and builds
// for one instruction set.
#include <hwy/aligned_allocator.h>
#include <hwy/targets.h>

#include <cstdio>
#include <cstdlib>

namespace hwy {

void* AllocateAlignedBytes(size_t bytes, AllocPtr, void*) {
  return std::aligned_alloc(HWY_ALIGNMENT, RoundUpTo(bytes, HWY_ALIGNMENT));
}

void FreeAlignedBytes(const void* memory, FreePtr, void*) { std::free(const_cast<void*>(memory)); }

void Abort(const char* file, int line, const char* format, ...) {
  std::fprintf(stderr, "%s:%d: %s\n", file, line, format);
  std::abort();
}

int64_t SupportedTargets() { return HWY_STATIC_TARGET; }

void SetSupportedTargetsForTest(int64_t) {}

}  // namespace hwy
