#include "train/team.h"

#include <cstdlib>
#include <string>

#include "base/error.h"
#include "base/installation.h"

namespace neume {
namespace {

/// By MPICH and its kin, by Open MPI, or by srun. An mpirun inside a Slurm job uses srun itself, so srun comes last.
std::string processes_launched() {
  for (const char* name : {"PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const char* count = std::getenv(name)) return count;
  }
  return "1";
}

}  // namespace

std::unique_ptr<Team> join_team() {
  const std::string launched = processes_launched();
  if (launched == "1") return std::make_unique<Team>();
  std::unique_ptr<Team> team = (*static_cast<TeamFactory*>(load_symbol("neume_mpi", "neume_mpi_team_factory")))();
  if (std::to_string(team->size) != launched) {
    fail("{} processes were started, but MPI joined {}; use the mpirun that Neume was built with, or srun --mpi=pmi2",
         launched, team->size);
  }
  return team;
}

}  // namespace neume
