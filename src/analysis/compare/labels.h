#pragma once

#include <map>
#include <string>
#include <vector>

#include "records/run.h"

namespace ringside {

using RunPointers = std::vector<const Run*>;

/// How the labels that vary among the runs of one scale are used. Those that count repeats or
/// name hosts are in neither list.
struct LabelRoles {
  std::vector<std::string> swept;   // both sides have these values: runs are paired on them
  std::vector<std::string> pooled;  // the other side lacks these values: the runs count as repeats
};

/// Whether a table's column says where a run ran.
bool names_host(const std::string& key);

LabelRoles label_roles(const RunPointers& base, const RunPointers& changed);

/// A run's values for these labels; empty where it has none.
std::vector<std::string> label_values(const Run& run, const std::vector<std::string>& keys);

/// The labels on which all the runs agree, except those that count repeats.
std::map<std::string, std::string> labels_in_common(const RunPointers& runs);

/// One list per process. A run is a process, except that a table's column such as "cycle" cuts one into several runs.
std::vector<RunPointers> runs_by_process(const RunPointers& runs);

}  // namespace ringside
