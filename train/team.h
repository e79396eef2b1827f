#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "kernels/device.h"

namespace neume {

/// The processes that train one run together. All of them must make the same calls in the same order. This class
/// itself is a process on its own.
class Team {
 public:
  virtual ~Team() = default;

  /// The leader alone writes the run folder.
  bool leads() const { return rank == 0; }

  /// Returns once every process has called it. Waiting takes no processor.
  virtual void meet() {}
  /// Whether every process gave the same value.
  virtual bool agrees_on(std::uint64_t /*value*/) { return true; }
  /// Replaces `values`, which lie on `device`, by their sums over the processes. On a GPU, this is only queued.
  virtual void sum(std::span<float> /*values*/, const Device& /*device*/) {}
  /// Ends the work together. A process that exits without this call ends all the others.
  virtual void disband() {}

  int rank = 0, size = 1;
  int local_rank = 0, local_size = 1;  ///< Among the processes of this machine.
};

using TeamFactory = std::unique_ptr<Team> (*)();

/// The processes that mpirun or srun started with this one. If there are no others, MPI is not even loaded.
std::unique_ptr<Team> join_team();

}  // namespace neume
