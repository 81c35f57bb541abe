#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "formats/logs/table_reader.h"

namespace ringside {

/// The list of ranks above an nccl-tests table.
class NcclRanks {
 public:
  /// Reads "Rank 3 Group 0 Pid 25 on HOST device 3 [0x53] GPU", or NCCL 1's "Device 3 -> 3 [0x53] GPU".
  void read(std::string_view line, LogFile& file);
  /// `bus` is the device's PCI address, or empty.
  void add(int rank, int group, std::string_view host, std::string_view device, std::string_view bus);
  bool empty() const { return ranks_.empty(); }

  /// Sets the run's ranks. Its hosts and nodes are set only if the list has no gaps. Names are cut at the first dot, so
  /// that two nodes may print alike: if the job `ran`, a device that repeats is another node's, whose name is listed
  /// again.
  void describe(Run& run, bool ran, LogFile& file) const;

 private:
  struct Member {
    int group = 0;
    std::string host;
    std::string device;  // its number and address
  };
  std::map<int, Member> ranks_;
  std::set<std::string> hosts_that_identify_gpus_;
};

}  // namespace ringside
