#include "train/allocator.h"

#include <cstdlib>

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace neume {

void keep_freed_memory() {
#ifdef __GLIBC__
  mallopt(M_MMAP_THRESHOLD, 32 << 20);  // The most that it takes. Shards are larger, and are still given back.
  mallopt(M_TRIM_THRESHOLD, 1 << 30);
#endif
}

}  // namespace neume
