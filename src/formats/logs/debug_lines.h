#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "formats/logs/fact_set.h"
#include "records/run.h"

namespace ringside {

/// Turns what NCCL and RCCL print under NCCL_DEBUG into facts.
class DebugLines {
 public:
  /// If the line holds debug output, adds its facts and leaves in `line` what stood before it: a piece of a row.
  bool take(std::string_view& line, const Place& place, FactSet& facts);

  /// Takes a line that is nothing else as part of the warning just above it, if there is one.
  void continue_warning(std::string_view line, const Place& place, FactSet& facts);
  /// A host's name fuses with the cell before it, as in "-138dcf1"; only knowing the name tells them apart.
  void add_host(std::string_view host);

  /// Gives the facts to a run that has ended, and fills in what they say of its scale and rows.
  void complete(Run& run, FactSet& facts);

 private:
  struct HostHash : std::hash<std::string_view> {
    using is_transparent = void;  // NOLINT(readability-identifier-naming): the standard library's name
  };
  struct Start {
    int rank = 0;
    Place place;
  };

  struct Warning {
    std::string message;
    std::string host;
    std::string pid;
    Place place;
    int further_lines = 0;
  };

  void follow_errors(std::string_view host, std::string_view pid, std::string_view message, const Place& place);
  std::string_view host_at_end_of(std::string_view words) const;
  void follow_init(std::string_view process, std::string_view message, const Place& place);
  void follow_placement(std::string_view host, std::string_view pid, std::string_view message);
  void add_placement(Run& run);
  void add_unfinished_init(FactSet& facts) const;

  std::unordered_set<std::string, HostHash, std::equal_to<>> hosts_;
  std::string last_host_;
  std::map<std::string, Start> starting_;  // by process and communicator
  std::int64_t largest_communicator_ = 0;
  std::map<std::string, std::set<int>> ranks_on_hosts_;  // of that one
  std::set<std::string> placed_;                         // the devices of processes that have a rank in it
  Warning last_warning_;
  std::vector<Warning> fatal_warnings_;  // NCCL returned an error after them, and their process has not gone on since
  bool tunes_by_share_ = false;          // from 2.24, tuning lines give one rank's share of the size
};

/// Adds the facts in the text after "NCCL INFO ".
void read_nccl_message(std::string_view message, std::string_view host, const Place& place, FactSet& facts);

/// NCCL's spellings as `predict` has them: "NVLS_TREE" is "nvls_tree", and "SIMPLE" is "Simple". Numbers are ids.
std::string nccl_algorithm_name(std::string_view word);
std::string nccl_protocol_name(std::string_view word);

}  // namespace ringside
