#pragma once

#include <cstdint>
#include <vector>

#include "execute/exact.h"
#include "execute/folded/flows.h"
#include "libraries/mpi/costs.h"

namespace ringside {

/// The steps of one number, of all members on all lanes of all plans, in that order from the inside out.
class OneRound {
 public:
  OneRound(const Machine& machine, const std::vector<CollectivePlan>& plans, bool samples_sends);

  struct Member {
    EndpointId endpoint = 0;
    double slowdown = 0;  // a switch has no software, and so none
    bool done = false;
    bool busy = false;
    bool reduces = false;
    double posting_seconds = 0;
  };
  struct Post {
    RoundMessage sent;
    std::uint32_t sender = 0;
    std::uint32_t receiver = 0;
    bool awaited = false;
    double seconds = 0;  // on the network
    double receiving_seconds = 0;
    double adding_seconds = 0;
  };

  /// Gathers a later round, and gives the number of times that it repeats: 0 if all members are done.
  std::int64_t read(std::int64_t number);
  /// Works out how long each message takes, and gives the bytes on each link.
  std::vector<FoldedFlows::Load> solve();
  /// When each member ends the solved round, given when it begins it.
  std::vector<double> clocks_after(const std::vector<double>& before) const;
  /// How far apart the round's messages start, given when each member begins it.
  double drift_seconds(const std::vector<double>& before) const;

  const std::vector<Member>& members() const { return members_; }
  const std::vector<Post>& posts() const { return posts_; }

 private:
  void post(const CollectivePlan& plan, const Turn& turn, std::uint32_t at);
  void keep_sample_from(std::size_t first);
  double start_of(const Post& post, const std::vector<double>& before) const;

  const Machine& machine_;
  const std::vector<CollectivePlan>& plans_;
  bool samples_sends_;
  MpiCostModel costs_;
  std::vector<Member> members_;
  std::vector<Post> posts_;
  Step step_;
};

}  // namespace ringside
