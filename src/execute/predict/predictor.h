#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/progress.h"
#include "execute/predict/predict.h"
#include "libraries/plan.h"

namespace ringside {

/// All three outlive the predictor.
struct PredictContext {
  const Machine& machine;
  const PredictRequest& request;
  const Groups& groups;
  bool all_ranks = true;  // the groups together are the whole world

  int members() const { return static_cast<int>(groups.front().size()); }
};

/// Times one collective of one library on one machine. It is used from several threads at once.
class Predictor {
 public:
  virtual ~Predictor() = default;

  /// Every algorithm that the library knows for the collective.
  virtual std::vector<AlgorithmOption> algorithms() const = 0;
  /// The option's name for what the user typed, which may be an alias. Throws an InputError for an unknown name.
  virtual std::string resolve(const std::string& typed) const = 0;
  /// One size with an available algorithm, or with the library's own choice if `algorithm` is empty. The row comes
  /// from make_row, with algorithm, method, bottleneck, protocol and channels filled in. Throws an InputError if
  /// the plan is too large to simulate.
  virtual Row time(const std::string& algorithm, std::uint64_t total_bytes) const = 0;
  /// Likewise, for a library that can tell how far it is within one size.
  virtual Row time_with_progress(const std::string& algorithm, std::uint64_t total_bytes,
                                 const OnProgress& /*on_progress*/) const {
    return time(algorithm, total_bytes);
  }
  /// The plans, one for each group, of each algorithm that time() chooses among. None where a library chooses by rule.
  virtual std::vector<std::vector<CollectivePlan>> candidates(const std::string& /*algorithm*/,
                                                              std::uint64_t /*total_bytes*/) const {
    return {};
  }
  /// Of the work of a prediction that has notes, the share that comes after its rows.
  virtual double share_of_notes() const { return 0; }
  /// Paragraphs that explain a finished prediction, which lacks only its notes.
  virtual std::vector<std::string> notes(const Prediction& prediction) const = 0;
};

/// The algorithms of schedules/catalogue.h under the MPI cost model. Its own choice is the fastest of those that the
/// machine's library lists.
std::unique_ptr<Predictor> mpi_predictor(const PredictContext& context);
/// A method of NCCL's predictor alone, for a fit's many slopes: it leaves out the phases of short calls, and is far
/// sooner.
constexpr const char* fixed_shares_method = "fixed-shares";
/// NCCL on a machine that has an `nccl` section. Its own choice is that of NCCL's tuner.
std::unique_ptr<Predictor> nccl_predictor(const PredictContext& context);

}  // namespace ringside
