#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "execute/predict/predict.h"
#include "libraries/plan.h"

namespace ringside {

/// What a library is asked. All three outlive the library.
struct Question {
  const Machine& machine;
  const PredictRequest& request;
  const Groups& groups;
  bool all_ranks = true;  // the groups together are the whole world

  int members() const { return static_cast<int>(groups.front().size()); }
};

struct Offer {
  std::string algorithm;
  std::string why_unavailable;  // empty if it can run on these groups
};

/// A communication library, set up for one collective on one machine. It is used from several threads at once.
class Library {
 public:
  virtual ~Library() = default;

  /// Every algorithm that the library knows for the collective.
  virtual std::vector<Offer> offers() const = 0;
  /// The offer's name for what the user typed, which may be an alias. Throws an InputError for an unknown name.
  virtual std::string resolve(const std::string& typed) const = 0;
  /// One size with an available algorithm, or with the library's own choice if `algorithm` is empty. The row comes
  /// from make_row, with algorithm, method, bottleneck, protocol and channels filled in. Throws an InputError if
  /// the plan is too large to simulate.
  virtual Row time(const std::string& algorithm, std::uint64_t total_bytes) const = 0;
  /// Paragraphs that explain a finished prediction, which lacks only its notes.
  virtual std::vector<std::string> notes(const Prediction& prediction) const = 0;
};

/// The algorithms of schedules/catalogue.h under the MPI cost model. Its own choice is the fastest of those that the
/// machine's library lists.
std::unique_ptr<Library> mpi_library(const Question& question);

}  // namespace ringside
