#pragma once

namespace neume {

/// Has the process keep the memory that one step frees for the next. Left alone, glibc gives large tensors back to the
/// system, and each step faults their pages in again.
void keep_freed_memory();

}  // namespace neume
