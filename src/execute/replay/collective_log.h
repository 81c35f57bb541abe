#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/finding.h"
#include "records/trace.h"

namespace ringside {

/// Checks that the members of a communicator call the same collectives in the same order.
/// It remembers only the calls that some member has yet to make.
class CollectiveLog {
 public:
  /// `ranks` gives each member's rank in `trace`, which must outlive the log.
  CollectiveLog(const Trace& trace, std::vector<int> ranks);

  struct Turn {
    std::uint32_t call;                 // the same for all members
    std::optional<double> first_bytes;  // if the first caller's size is not this one's
  };
  /// A call that no other member has made yet takes `calls_begun` as its number, and increases it.
  Turn note(int member, const Action& action, std::uint32_t& calls_begun);
  /// The ranks that have made the fewest calls, ascending; none if all have made equally many.
  std::vector<int> ranks_behind() const;
  int rank_of(int member) const { return ranks_[member]; }
  /// The first mismatch of each kind, as later ones mostly follow from it. `ended` says which ranks have reached
  /// the end of their trace.
  std::vector<Finding> findings(const std::vector<bool>& ended) const;

  /// By member.
  const std::vector<std::uint64_t>& calls_made() const { return calls_made_; }
  /// Whether all members have made equally many calls since `then`, and none is behind by more than that.
  bool has_kept_step(const std::vector<std::uint64_t>& then) const;
  /// Counts the calls since `then` so many times more. The members must have kept step.
  void repeat_since(const std::vector<std::uint64_t>& then, std::uint64_t rounds);

 private:
  struct FirstCall {
    Collective collective;
    int root;
    double bytes;
    int member;
    std::int64_t line;
    std::size_t callers;
    bool in_background;
    std::uint32_t number;
  };

  Place place_of(int member, std::int64_t line) const;
  void report(const FirstCall& first, const FirstCall& other, Severity severity);

  const Trace& trace_;
  std::vector<int> ranks_;
  std::vector<std::uint64_t> calls_made_;
  std::vector<FirstCall> calls_;  // from number `forgotten_` on
  std::uint64_t forgotten_ = 0;
  std::uint64_t closed_ = 0;  // the calls that all members have made
  std::vector<Finding> findings_;
};

}  // namespace ringside
