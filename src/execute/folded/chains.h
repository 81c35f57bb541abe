#pragma once

#include <cstdint>
#include <vector>

#include "core/pool.h"
#include "execute/folded/fixed_shares.h"

namespace ringside {

/// The orders in which the channels of a broadcast or a reduce pass the data on.
class Chains {
 public:
  /// Takes one lane of the first group for each distinct route. The other arguments must outlive it.
  Chains(const NcclCommunicator& communicator, const Lanes& lanes, const ConnectionLoads& loads);

  std::vector<std::vector<ChainStop>> timed(NcclChoice choice, const NcclChunking& chunking) const;

 private:
  struct Stop {
    int member = 0;
    std::uint32_t kind = no_index;  // of the connection on which it sends; none for the tail
  };

  const NcclCommunicator& communicator_;
  const ConnectionLoads& loads_;
  std::vector<Message> examples_;  // by kind
  std::vector<std::vector<Stop>> chains_;
};

}  // namespace ringside
