#pragma once

#include "core/units.h"
#include "execute/predict/predict.h"
#include "formats/machine/load.h"

namespace ringside {

/// What a benchmark would measure on a machine with these changes, if the simulator were exact. Row N is on line N.
inline Run simulated_run(const std::string& machine, const std::vector<Override>& changes, const std::string& sizes,
                         const std::string& algorithm = "") {
  const PredictRequest request{.sizes = parse_sizes(sizes), .algorithm = algorithm, .explain = false};
  Run run = predict(load_machine(machine, changes), request).runs.at(0);
  run.source = Source::measured;
  run.place = {"simulated.log", 1};
  std::int64_t line = 0;
  for (Row& row : run.rows) {
    row = make_row(Collective::allreduce, run.ranks.value_or(0), row.total_bytes, row.seconds);
    row.line = ++line;
  }
  return run;
}

}  // namespace ringside
