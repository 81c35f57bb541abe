#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "core/finding.h"
#include "core/trace.h"

namespace ringside {

/// Checks that the members of a communicator call the same collectives in the same order.
/// It remembers only the calls that some member has yet to make.
class CollectiveLog {
 public:
  /// `ranks` gives each member's rank in `trace`, which must outlive the log.
  CollectiveLog(const Trace& trace, std::vector<int> ranks);

  void note(int member, const Action& action);
  /// The first mismatch of each kind, as later ones mostly follow from it. `ended` says which members have reached
  /// the end of their trace.
  std::vector<Finding> findings(const std::vector<bool>& ended) const;

 private:
  struct FirstCall {
    Collective collective;
    int root;
    double bytes;
    int member;
    std::int64_t line;
    std::size_t callers;
  };

  Place place_of(int member, std::int64_t line) const;
  void report(const FirstCall& first, const FirstCall& other, Severity severity);

  const Trace& trace_;
  std::vector<int> ranks_;
  std::vector<std::uint64_t> calls_made_;
  std::deque<FirstCall> open_;
  std::uint64_t closed_ = 0;
  std::vector<Finding> findings_;
};

}  // namespace ringside
