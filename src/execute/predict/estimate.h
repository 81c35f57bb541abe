#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "execute/predict/predict.h"
#include "libraries/cost_model.h"

namespace ringside {

/// The times of an MPI request by formula, in microseconds of work each, for a caller that tries many values of one
/// machine's constants. They can be a fifth off, but respond to each constant much as the simulated times do.
class Estimate {
 public:
  /// Nothing on a GPU machine, or if no algorithm can be folded.
  static std::optional<Estimate> of(const Machine& machine, const PredictRequest& request);

  /// Whether the machine has the links of the first, whatever their rates and latencies.
  bool suits(const Machine& machine) const { return machine.links.size() == links_; }
  /// Of the fastest algorithm, at one of the request's sizes.
  double seconds(const Machine& machine, std::uint64_t total_bytes, CostModel& costs) const;
  /// That the fastest algorithms send on the first machine, at all sizes together.
  double messages() const { return messages_; }

 private:
  class Formula;
  struct Choice {
    std::shared_ptr<const Formula> formula;
    std::vector<double> bytes;  // of each of its sizes of message
  };

  std::map<std::uint64_t, std::vector<Choice>> choices_;  // by total bytes
  std::size_t links_ = 0;
  double share_ = 1;  // of a call's time that is reported
  double messages_ = 0;
};

}  // namespace ringside
