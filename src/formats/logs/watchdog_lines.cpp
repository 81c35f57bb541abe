// A rank that times out prints "[Rank R] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=S, OpType=OP,
// NumelIn=I, ...)". Versions from 2.2 on add a line that names the process group, and ranks that were only told of the
// time-out give their last enqueued and last completed work. R counts within the group; the prefix [rankN] is global.
#include "formats/logs/watchdog_lines.h"

#include <optional>
#include <tuple>

#include "core/units.h"
#include "formats/logs/fatal_lines.h"
#include "formats/logs/scan.h"

namespace ringside {
namespace {

constexpr std::size_t longest_name = 64;
/// For a group that the log shows to be another than the default one, without naming it.
constexpr const char* unnamed_group = "?";

std::optional<std::int64_t> number_after(std::string_view line, std::string_view mark) {
  const std::string_view rest = scan::after(line, mark);
  return rest.starts_with("-1") ? -1 : to_integer(scan::leading_digits(rest));
}

/// From "[PG ID 2 PG GUID 5(tp) Rank 1]" or "[PG 5 Rank 1]"; empty if the line names none.
std::string group_in(std::string_view line) {
  const std::string_view name = scan::word_after(line, scan::has(line, "PG GUID ") ? "PG GUID " : "[PG ");
  return std::string(scan::before(name, "(").substr(0, longest_name));
}

}  // namespace

void WatchdogLines::take(std::string_view line, const Place& place) {
  const std::optional<std::int64_t> in_group = number_after(line, "Rank ");
  if (!in_group || *in_group < 0 || *in_group >= most_ranks) return;
  const int rank = torch_rank_in(line).value_or(static_cast<int>(*in_group));
  Wait wait{.group = group_in(line), .place = place};
  const bool named = !wait.group.empty();
  if (!named) wait.group = rank == in_group ? Wait::default_group : unnamed_group;

  if (scan::has(line, "collective operation timeout")) {
    wait.sequence = number_after(line, "SeqNum=").value_or(0);
    wait.operation = scan::before(scan::word_after(line, "OpType="), ",").substr(0, longest_name);
    if (wait.operation.empty()) wait.operation = Wait::unknown_operation;
    wait.elements = number_after(line, "NumelIn=").value_or(0);
    timeouts_.try_emplace(rank, std::move(wait));
  } else if (scan::has_any(line, {"detected by watchdog", "Timeout at NCCL work"})) {
    if (named && timeouts_.contains(rank)) timeouts_.at(rank).group = wait.group;
  } else if (const std::optional<std::int64_t> enqueued = number_after(line, "ast enqueued NCCL work: ")) {
    const std::int64_t completed = number_after(line, "completed NCCL work: ").value_or(-1);
    wait.sequence = *enqueued;
    if (completed != *enqueued) {
      // With nothing completed, some versions print a huge number.
      wait.sequence = completed >= 0 && completed < *enqueued ? completed + 1 : 1;
      wait.operation = Wait::unknown_operation;
    }
    last_enqueued_.try_emplace(rank, std::move(wait));
  }
}

std::vector<Wait> WatchdogLines::waits() const {
  std::map<int, Wait> by_rank = timeouts_;
  by_rank.insert(last_enqueued_.begin(), last_enqueued_.end());
  std::map<std::tuple<std::string, std::int64_t, std::string, std::int64_t>, Wait> points;
  for (const auto& [rank, wait] : by_rank) {
    points.try_emplace({wait.group, wait.sequence, wait.operation, wait.elements}, wait)
        .first->second.ranks.push_back(rank);
  }
  std::vector<Wait> waits;
  waits.reserve(points.size());
  for (auto& [point, wait] : points) waits.push_back(std::move(wait));
  return waits;
}

}  // namespace ringside
