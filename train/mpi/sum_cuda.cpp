#include "train/mpi/sum_cuda.h"

#include <mpi.h>
#include <nccl.h>

#include <exception>
#include <memory>

#include "base/error.h"

namespace neume::cuda {
namespace {

void check_nccl(ncclResult_t result) {
  if (result != ncclSuccess) fail("NCCL: {}; NCCL_DEBUG=WARN says more", ncclGetErrorString(result));
}

/// After a failure, the other GPUs may never finish what is queued.
void close_nccl(ncclComm_t link) { std::uncaught_exceptions() > 0 ? ncclCommAbort(link) : ncclCommDestroy(link); }

}  // namespace

std::function<void(std::span<float>)> connect_gpus(const Team& team, const Device& device) {
  ncclUniqueId id{};
  if (team.leads()) check_nccl(ncclGetUniqueId(&id));
  MPI_Bcast(&id, sizeof(id), MPI_BYTE, 0, MPI_COMM_WORLD);
  ncclComm_t opened = nullptr;
  check_nccl(ncclCommInitRank(&opened, team.size, id, team.rank));
  return [link = std::shared_ptr<ncclComm>(opened, close_nccl), device](std::span<float> values) {
    check_nccl(ncclAllReduce(values.data(), values.data(), values.size(), ncclFloat, ncclSum, link.get(),
                             static_cast<cudaStream_t>(device.stream())));
  };
}

}  // namespace neume::cuda
