// Open MPI's component "tuned" reads the forced algorithm when a communicator is made. Other components and rules files
// can override it without a word, so the witness must see the algorithm run.
#include <algorithm>
#include <cstdlib>

#include "core/mpi_call.h"
#include "core/text.h"
#include "mpi/bench/forcing.h"
#include "mpi/bench/witness_openmpi.h"

namespace ringside::bench {
namespace {

Variable algorithm_variable(Collective collective) {
  Variable variable = find_variable(open_mpi_algorithm_variable(collective));
  // One of allgatherv's algorithms is called "default" without being it.
  for (std::string& name : variable.value_names) {
    if (name == "default") name = "gatherv_bcast";
  }
  return variable;
}

}  // namespace

void prepare_forcing() { setenv("OMPI_MCA_coll_tuned_use_dynamic_rules", "1", 1); }

std::vector<std::string> algorithms_for(Collective collective) {
  const Variable variable = algorithm_variable(collective);
  if (!variable.writable) return {};
  std::vector<std::string> names = variable.value_names;
  std::erase(names, "ignore");
  return names;
}

Group make_forced_group(const std::string& name, const Options& options, Collective collective,
                        const std::string& algorithm) {
  if (algorithm == "default") return make_group(name, options);
  const Variable variable = algorithm_variable(collective);
  const std::vector<std::string>& names = variable.value_names;
  const int usual = read_variable(variable);
  MPI_Info hints = MPI_INFO_NULL;
  MPI_Info_create(&hints);
  MPI_Info_set(hints, "ompi_comm_coll_preference", "tuned,^han,hcoll,ucc");
  write_variable(variable, static_cast<int>(std::find(names.begin(), names.end(), algorithm) - names.begin()));
  Group group = make_group(name, options, hints);
  write_variable(variable, usual);
  MPI_Info_free(&hints);
  return group;
}

Forcing::Forcing(Collective collective, std::string algorithm)
    : collective_(collective), algorithm_(std::move(algorithm)) {}

void Forcing::begin() { forget_entered_algorithms(); }

void Forcing::end() { seen_ = entered_algorithms(mpi_call_name(collective_)); }

std::string Forcing::doubt() const {
  if (algorithm_ == "default" || (!seen_.empty() && seen_.front() == algorithm_)) return "";
  if (seen_.empty()) return "it was not seen to run; another component than 'tuned' may have taken the call";
  return text("{} ran in its place; a rules file (coll_tuned_dynamic_rules_filename) overrides forcing", seen_.front());
}

// An algorithm that doesn't suit the size or the ranks hands over to another.
std::string Forcing::algorithm_that_ran() const { return seen_.empty() ? "" : seen_.back(); }

}  // namespace ringside::bench
