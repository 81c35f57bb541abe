#pragma once

#include <map>
#include <string>
#include <string_view>

#include "formats/logs/table_reader.h"

namespace ringside {

/// The list of ranks above an nccl-tests table.
class NcclRanks {
 public:
  /// Reads "Rank 3 Group 0 Pid 25 on HOST device 3 [0x53] GPU", or NCCL 1's "Device 3 -> 3 [0x53] GPU".
  void read(std::string_view line, LogFile& file);
  void add(int rank, int group, std::string_view host);
  bool empty() const { return ranks_.empty(); }

  /// Sets the run's ranks. Its hosts and nodes are set only if the list has no gaps.
  void describe(Run& run, LogFile& file) const;

 private:
  struct Member {
    int group = 0;
    std::string host;
  };
  std::map<int, Member> ranks_;
};

}  // namespace ringside
