// A rank that reports a time-out is a victim. The culprit is one that never joined its collective: it is silent, stands
// at an earlier sequence number, or made another call at the same one.
#include "analysis/failures/watchdog.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "analysis/hangs/job_ranks.h"
#include "core/code.h"
#include "core/text.h"
#include "records/wait.h"

namespace ringside {
namespace {

constexpr const char* flight_recorder_advice =
    "To record each rank's calls next time, set TORCH_NCCL_TRACE_BUFFER_SIZE=2000 and TORCH_NCCL_DUMP_ON_TIMEOUT=1.";

std::string call_in_words(const Wait& wait) {
  return text("{} number {}{}{}", wait.operation, wait.sequence,
              wait.elements > 0 ? text(" ({})", counted(wait.elements, "element")) : "",
              wait.group == Wait::default_group ? "" : " of process group " + wait.group);
}

bool is_waiting(const Wait& wait) { return !wait.operation.empty(); }

/// Each rank numbers its sends and receives by itself.
bool is_point_to_point(const Wait& wait) { return wait.operation == "SEND" || wait.operation == "RECV"; }

/// Sends and receives are numbered apart, and all-to-all, gather and scatter may differ in size by design.
bool calls_differ(const Wait& a, const Wait& b) {
  const auto is_any_of = [](const Wait& wait, std::initializer_list<std::string_view> parts) {
    return std::any_of(parts.begin(), parts.end(),
                       [&](auto part) { return wait.operation.find(part) != std::string::npos; });
  };
  for (const Wait* wait : {&a, &b}) {
    if (!is_waiting(*wait) || is_any_of(*wait, {Wait::unknown_operation, "SEND", "RECV", "COALESCED"})) return false;
  }
  if (a.group != b.group || a.sequence != b.sequence) return false;
  const bool uneven = is_any_of(a, {"ALLTOALL"}) || a.operation == "GATHER" || a.operation == "SCATTER";
  return a.operation != b.operation || (!uneven && a.elements != b.elements);
}

Finding culprit_finding(Code code, std::string message, const std::vector<int>& ranks, bool sure,
                        std::vector<Place> places) {
  const std::string advice =
      code == Code::calls_differ
          ? "Look for a branch or a tensor's shape that depends on the rank; TORCH_DISTRIBUTED_DEBUG=DETAIL checks "
            "each call. "
          : "Read that rank's own log for an error, and see what it was doing (py-spy dump). If it was only slow, as "
            "in preparing data or saving a checkpoint, raise the time-out of init_process_group. ";
  return {code, Severity::error, std::move(message), advice + flight_recorder_advice, std::move(places), {}, ranks,
          sure};
}

/// Those of the default group that printed nothing. Without the job's size, only the gaps below the highest rank show.
std::vector<int> silent_ranks(const Run& run, const std::set<int>& heard) {
  std::vector<int> silent;
  for (int rank = 0; rank < std::max(run.ranks.value_or(0), *heard.rbegin() + 1); ++rank) {
    if (!heard.contains(rank)) silent.push_back(rank);
  }
  return silent;
}

/// `main` is the wait with the most ranks.
void name_culprits(const Run& run, const std::vector<Wait>& waits, const Wait& main, Findings& findings) {
  const std::size_t before = findings.size();
  std::set<int> heard;
  for (const Wait& wait : waits) {
    heard.insert(wait.ranks.begin(), wait.ranks.end());
    if (calls_differ(wait, main)) {
      findings.push_back(culprit_finding(Code::calls_differ,
                                         text("On {} the call was {}, where the others made {}.",
                                              ranks_in_words(wait.ranks), call_in_words(wait), call_in_words(main)),
                                         wait.ranks, wait.ranks.size() < main.ranks.size(), {wait.place, main.place}));
    } else if (wait.group == main.group && wait.sequence < main.sequence && !is_point_to_point(wait) &&
               !is_point_to_point(main)) {
      findings.push_back(culprit_finding(Code::rank_absent,
                                         text("The others wait in {} for {}, which got only as far as number {}.",
                                              call_in_words(main), ranks_in_words(wait.ranks), wait.sequence),
                                         wait.ranks, !is_waiting(wait) || wait.ranks.size() < main.ranks.size(),
                                         {wait.place, main.place}));
    }
  }
  const bool whole_job = main.group == Wait::default_group;
  if (const std::vector<int> silent = whole_job ? silent_ranks(run, heard) : std::vector<int>{}; !silent.empty()) {
    // Many are silent when the log is one host's, or when the launcher ended them after the first time-out.
    const bool few = 2 * silent.size() <= heard.size() + 1;
    if (few || findings.size() == before) {
      findings.push_back(culprit_finding(
          Code::rank_absent,
          few ? text("No time-out came from {}, which probably never joined {}: stuck elsewhere, still busy, or dead.",
                     ranks_in_words(silent), call_in_words(main))
              : text("This log has nothing from {}, any of which may have missed {}. Check the logs of all ranks "
                     "together.",
                     ranks_in_words(silent), call_in_words(main)),
          silent, few && findings.size() == before, {main.place}));
    }
  }
  if (findings.size() > before) return;
  const bool all_heard = whole_job && run.ranks == std::ssize(heard) && waits.size() == 1;
  findings.push_back(
      {Code::ranks_all_waiting,
       Severity::error,
       all_heard ? "Every rank waits in the same collective, so none is to blame: the network or a GPU stopped."
                 : "Every rank in this log waits. Either they wait for a rank that it lacks, or the network or a GPU "
                   "stopped.",
       text("Run nccl-tests on the same nodes, and read their dmesg. {}", flight_recorder_advice),
       {main.place}});
}

}  // namespace

void explain_waits(const Run& run, bool cause_known, Findings& findings) {
  // The files of one job each give their own ranks.
  std::vector<Wait> waits;
  std::map<std::string_view, std::size_t> numbers;  // by the fact's subject, which names the call
  for (const Fact* fact : facts_about(run.facts, Topic::wait)) {
    const std::optional<Wait> wait = wait_in(*fact);
    if (!wait) continue;
    const auto [number, fresh] = numbers.try_emplace(fact->subject, waits.size());
    std::vector<int>& ranks = (fresh ? waits.emplace_back(*wait) : waits[number->second]).ranks;
    if (!fresh) ranks.insert(ranks.end(), wait->ranks.begin(), wait->ranks.end());
  }
  for (Wait& wait : waits) wait.ranks = sorted_ranks(std::move(wait.ranks));
  const auto weight = [](const Wait& wait) { return std::tuple(is_waiting(wait), wait.ranks.size(), wait.sequence); };
  std::stable_sort(waits.begin(), waits.end(), [&](auto& a, auto& b) { return weight(a) > weight(b); });
  if (waits.empty() || !is_waiting(waits.front())) return;
  if (!cause_known) name_culprits(run, waits, waits.front(), findings);
  Finding victims{.code = Code::collective_timeout, .severity = Severity::error};
  std::vector<std::string> parts;
  for (const Wait& wait : waits) {
    if (!is_waiting(wait)) continue;
    parts.push_back(text("{} in {}", ranks_in_words(wait.ranks), call_in_words(wait)));
    victims.evidence.push_back(wait.place);
    victims.ranks.insert(victims.ranks.end(), wait.ranks.begin(), wait.ranks.end());
  }
  std::sort(victims.ranks.begin(), victims.ranks.end());
  victims.message = text("These waited until they timed out: {}.", some_of(parts, "; "));
  findings.push_back(std::move(victims));
}

}  // namespace ringside
