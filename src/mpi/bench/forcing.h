#pragma once

#include <string>
#include <vector>

#include "mpi/bench/groups.h"
#include "mpi/bench/variables.h"

/// Makes the library use one of its algorithms. forcing_openmpi.cpp and forcing_mpich.cpp each implement this.
/// The algorithm "default" forces nothing.
namespace ringside::bench {

/// Call before MPI_Init if anything is to be forced.
void prepare_forcing();
/// The library's names for its algorithms.
std::vector<std::string> algorithms_for(Collective collective);
/// As make_group, for calls that are to use this algorithm.
Group make_forced_group(const std::string& name, const Options& options, Collective collective,
                        const std::string& algorithm);

/// Forces and watches the calls between begin() and end().
class Forcing {
 public:
  Forcing(Collective collective, std::string algorithm);

  void begin();
  void end();
  /// Why the last calls can't be trusted to have used the algorithm; empty if they can.
  std::string doubt() const;
  /// Empty if unknown.
  std::string algorithm_that_ran() const;

 private:
  struct Setting {
    Variable variable;
    int forced = 0;
    int usual = 0;
  };

  Collective collective_;
  std::string algorithm_;
  std::vector<Setting> settings_;  // MPICH's, which reads them in each call
  std::vector<std::string> seen_;  // Open MPI's algorithms as they were entered
};

}  // namespace ringside::bench
