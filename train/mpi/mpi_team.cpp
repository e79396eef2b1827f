// No result of an MPI call is checked here: by default, one that fails ends every process with a message.

#include <mpi.h>

#include <array>
#include <chrono>
#include <cstdlib>
#include <thread>

#include "base/error.h"
#include "train/mpi/sum_cuda.h"
#include "train/team.h"

namespace neume {
namespace {

constexpr bool kNcclBuilt = NEUME_HAS_NCCL;

/// Runs at exit, and so after the cause has been printed.
void end_the_others() {
  int disbanded = 0;
  MPI_Finalized(&disbanded);
  if (disbanded == 0) MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

class MpiTeam final : public Team {
 public:
  MpiTeam() {
    int threading = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &threading);
    std::atexit(end_the_others);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm machine = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &machine);
    MPI_Comm_rank(machine, &local_rank);
    MPI_Comm_size(machine, &local_size);
    MPI_Comm_free(&machine);
  }

  /// MPI's own waiting spins, which would take processors from a leader that prepares songs or validates.
  void meet() override {
    MPI_Request barrier = MPI_REQUEST_NULL;
    MPI_Ibarrier(MPI_COMM_WORLD, &barrier);
    int met = 0;
    while (MPI_Test(&barrier, &met, MPI_STATUS_IGNORE) == MPI_SUCCESS && met == 0) {
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
  }

  bool agrees_on(std::uint64_t value) override {
    std::array shared_bits{value, ~value};
    MPI_Allreduce(MPI_IN_PLACE, shared_bits.data(), shared_bits.size(), MPI_UINT64_T, MPI_BAND, MPI_COMM_WORLD);
    return shared_bits == std::array{value, ~value};
  }

  void sum(std::span<float> values, const Device& device) override {
    if (!device.is_cuda()) {
      meet();
      MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    } else if constexpr (kNcclBuilt) {
      if (!sum_over_gpus_) sum_over_gpus_ = cuda::connect_gpus(*this, device);
      sum_over_gpus_(values);
    } else {
      fail("training on several GPUs needs NCCL, and this Neume was built without it");
    }
  }

  void disband() override {
    meet();
    sum_over_gpus_ = nullptr;
    MPI_Finalize();
  }

 private:
  std::function<void(std::span<float>)> sum_over_gpus_;
};

std::unique_ptr<Team> make_mpi_team() { return std::make_unique<MpiTeam>(); }

}  // namespace
}  // namespace neume

extern "C" {
neume::TeamFactory neume_mpi_team_factory = neume::make_mpi_team;
}
