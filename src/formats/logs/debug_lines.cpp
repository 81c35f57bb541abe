#include "formats/logs/debug_lines.h"

#include <algorithm>
#include <set>
#include <utility>

#include "core/units.h"
#include "formats/logs/scan.h"

namespace ringside {
namespace {

constexpr std::size_t most_starting_ranks = 200'000;
constexpr std::size_t longest_process_name = 200;

/// The pieces of "...HOST:PID:TID [DEVICE] SOURCE ".
struct DebugPrefix {
  std::string_view through_host;
  std::string_view pid;
  std::string_view source;
};

/// Removes ":DIGITS" from the end, and gives the digits.
std::string_view take_last_id(std::string_view& words) {
  std::size_t at = words.size();
  while (at > 0 && is_digit(words[at - 1])) --at;
  if (at == 0 || words[at - 1] != ':') return {};
  const std::string_view digits = words.substr(at);
  words = words.substr(0, at - 1);
  return digits;
}

std::optional<DebugPrefix> split_debug_prefix(std::string_view head) {
  for (std::size_t at = head.find('[', 1); at != std::string_view::npos; at = head.find('[', at + 1)) {
    if (!is_blank(head[at - 1])) continue;
    std::string_view front = head.substr(0, at);
    while (!front.empty() && is_blank(front.back())) front.remove_suffix(1);
    if (take_last_id(front).empty()) continue;
    const std::string_view pid = take_last_id(front);
    if (!pid.empty()) return DebugPrefix{front, pid, scan::after(head.substr(at), "]")};
  }
  return std::nullopt;
}

/// "transport/net_ib.cc" from " transport/net_ib.cc:1295 (ncclIbTest) ".
std::string_view source_file_in(std::string_view source) {
  for (std::string_view word = scan::take_word(source); !word.empty(); word = scan::take_word(source)) {
    if (scan::has(word, ":")) return scan::before(word, ":");
  }
  return {};
}

/// The length of the cell at the start of a word that ends in an unknown host's name.
std::size_t fused_cell_length(std::string_view word) {
  for (const std::string_view cell : {"N/A", "-1", "sum", "prod", "max", "min", "avg", "none", "float", "half"}) {
    if (word.starts_with(cell)) return cell.size();
  }
  const std::size_t digits = std::min(word.find_first_not_of("0123456789."), word.size());
  const std::string_view rest = word.substr(digits);
  const bool exponent = digits > 0 && rest.size() > 4 && (rest.starts_with("e-") || rest.starts_with("e+"));
  return digits + (exponent ? 4 : 0);
}

std::optional<int> largest_count(const std::vector<Fact>& facts, Topic topic) {
  std::optional<int> largest;
  for (const Fact* fact : facts_about(facts, topic)) {
    largest = std::max(largest, scan::to_count(fact->value));
  }
  return largest;
}

std::vector<std::string> hosts_in_facts(const std::vector<Fact>& facts) {
  std::set<std::string> hosts;
  for (const Fact& fact : facts) {
    for (const Sighting& seen : fact.hosts) hosts.insert(seen.host);
  }
  return {hosts.begin(), hosts.end()};
}

/// Gives each row the algorithm and the protocol of the tuning line for its size.
void add_choices_to_rows(Run& run, bool by_share) {
  if (!run.collective) return;
  const std::string collective = std::string(name_of(*run.collective)) + " ";
  std::map<std::string_view, std::string_view> choices;
  for (Fact& fact : run.facts) {
    if (fact.topic != Topic::tuning) continue;
    // Before 2.23 a tuning line doesn't name its collective.
    if (scan::all_digits(fact.subject)) fact.subject.insert(0, collective);
    choices.emplace(fact.subject, fact.value);
  }
  if (choices.empty()) return;
  const int shares = by_share && size_is_sum_of_blocks(*run.collective) ? run.ranks.value_or(1) : 1;
  for (Row& row : run.rows) {
    const auto choice = choices.find(collective + std::to_string(row.total_bytes / shares));
    if (choice == choices.end() || !row.algorithm.empty()) continue;
    row.algorithm = scan::before(choice->second, " ");
    row.protocol = scan::after(choice->second, " ");
  }
}

}  // namespace

void DebugLines::add_host(std::string_view host) {
  if (host == last_host_ || host.size() > FactSet::longest_host) return;
  last_host_ = host;
  if (hosts_.size() < FactSet::most_hosts && !hosts_.contains(host)) hosts_.emplace(host);
}

/// The host in what precedes ":PID:TID". After a piece of a row, the last word may be a cell and the name run together.
std::string_view DebugLines::host_at_end_of(std::string_view words) const {
  const std::string_view word = scan::last_word(words);
  if (std::none_of(words.begin(), words.end() - word.size(), [](char c) { return is_digit(c); })) return word;
  for (std::size_t at = word.size() - std::min(word.size(), FactSet::longest_host); at < word.size(); ++at) {
    if (hosts_.contains(word.substr(at))) return word.substr(at);
  }
  return word.substr(fused_cell_length(word));
}

bool DebugLines::take(std::string_view& line, const Place& place, FactSet& facts) {
  std::size_t at = line.find("NCCL");
  std::string_view level;
  for (; at != std::string_view::npos; at = line.find("NCCL", at + 4)) {
    constexpr std::size_t longest_level = 32;  // with the blanks before it
    level = scan::first_word(line.substr(at + 4, longest_level));
    if (level == "INFO" || level == "WARN" || level == "TRACE") break;
  }
  if (at == std::string_view::npos) {
    if (!line.starts_with("NCCL version") && !line.starts_with("RCCL version")) return false;
    read_nccl_message(std::exchange(line, {}), "", place, facts);
    return true;
  }
  const std::string_view message = trim(scan::after(line.substr(at), level));
  const DebugPrefix head = split_debug_prefix(line.substr(0, at)).value_or(DebugPrefix{.source = line.substr(0, at)});
  const std::string_view host = host_at_end_of(head.through_host);
  // A time stamp in brackets may stand before the host.
  line = trim(head.through_host.substr(0, head.through_host.size() - host.size()));
  if (line.ends_with(']')) line = line.substr(0, line.rfind('['));
  if (line.empty() && !host.empty()) add_host(host);

  if (level == "WARN") {
    facts.add(Topic::warning, source_file_in(head.source), message, place, host);
    last_warning_ = {std::string(message.substr(0, FactSet::longest_value)), std::string(host), std::string(head.pid),
                     place};
  }
  if (level != "INFO") return true;
  if (!last_warning_.message.empty() || !fatal_warnings_.empty()) follow_errors(host, head.pid, message, place);
  read_nccl_message(message, host, place, facts);
  if (message.ends_with("Init START") || message.ends_with("Init COMPLETE")) {
    follow_init(text("{}:{}", host, head.pid), message, place);
    follow_placement(host, head.pid, message);
  }
  if (!tunes_by_share_ && facts.has(Topic::tuning)) tunes_by_share_ = message.ends_with('}');
  return true;
}

/// A warning is fatal if NCCL returns an error after it, which each caller then logs as "FILE:LINE -> STATUS". It is
/// no longer so if the process goes on to choose a network or to finish initialising.
void DebugLines::follow_errors(std::string_view host, std::string_view pid, std::string_view message,
                               const Place& place) {
  constexpr std::int64_t most_lines_between = 20;  // of other processes
  constexpr std::size_t most_fatal_warnings = 64;
  const auto is_own = [&](const Warning& warning) { return warning.host == host && warning.pid == pid; };
  if (message.ends_with("Init COMPLETE") || message.starts_with("Using network"))
    std::erase_if(fatal_warnings_, is_own);
  if (!is_own(last_warning_) && place.line <= last_warning_.place.line + most_lines_between) return;
  Warning warning = std::exchange(last_warning_, {});
  const bool trail = scan::has(scan::take_word(message), ":") && scan::first_word(message) == "->";
  if (trail && is_own(warning) && !warning.message.empty() && fatal_warnings_.size() < most_fatal_warnings)
    fatal_warnings_.push_back(std::move(warning));
}

void DebugLines::continue_warning(std::string_view line, const Place& place, FactSet& facts) {
  constexpr int most_further_lines = 8;
  Warning& warning = last_warning_;
  if (warning.message.empty() || warning.further_lines == most_further_lines || line.starts_with('#') ||
      place.line != warning.place.line + warning.further_lines + 1)
    return;
  ++warning.further_lines;
  facts.add(Topic::continuation, warning.message, line, place);
}

void DebugLines::follow_init(std::string_view process, std::string_view message, const Place& place) {
  std::string key = text("{} {}", process, scan::word_after(message, "comm "));
  const std::optional<int> rank = scan::to_rank(scan::word_after(message, " rank "));
  if (message.ends_with("COMPLETE")) {
    starting_.erase(key);
  } else if (rank && starting_.size() < most_starting_ranks && key.size() < longest_process_name) {
    starting_.emplace(std::move(key), Start{*rank, place});
  }
}

void DebugLines::follow_placement(std::string_view host, std::string_view pid, std::string_view message) {
  const std::int64_t rank = to_integer(scan::word_after(message, " rank ")).value_or(-1);
  const std::int64_t size = to_integer(scan::word_after(message, " nranks ")).value_or(0);
  if (rank < 0 || rank >= size || size > most_ranks || size < largest_communicator_ || !hosts_.contains(host)) return;
  if (std::exchange(largest_communicator_, size) < size) {
    ranks_on_hosts_.clear();
    placed_.clear();
  }
  // Later communicators of that size may order the ranks otherwise.
  const std::string device = text("{}:{:.20} {:.20}", host, pid, scan::word_after(message, " cudaDev "));
  if (placed_.size() == most_starting_ranks || !placed_.insert(device).second) return;
  ranks_on_hosts_[std::string(host)].insert(static_cast<int>(rank));
}

/// Says which ranks ran on which host. Not for a benchmark, which lists its ranks itself.
void DebugLines::add_placement(Run& run) {
  const std::int64_t size = std::exchange(largest_communicator_, 0);
  placed_.clear();
  for (const auto& [host, ranks] : std::exchange(ranks_on_hosts_, {})) {
    std::string numbers = std::to_string(size);
    for (const int rank : ranks) numbers += text(" {}", rank);
    if (run.tool == job_output_tool) run.facts.push_back({Topic::placement, host, numbers, run.place});
  }
}

void DebugLines::add_unfinished_init(FactSet& facts) const {
  std::set<int> ranks;
  const Place* first = nullptr;
  for (const auto& [key, start] : starting_) {
    ranks.insert(start.rank);
    if (first == nullptr || start.place.line < first->line) first = &start.place;
  }
  if (first != nullptr) facts.add(Topic::unfinished_init, "", as_ranges({ranks.begin(), ranks.end()}), *first);
}

void DebugLines::complete(Run& run, FactSet& facts) {
  // Rows prove that every rank got through, whatever an excerpt leaves out.
  if (run.rows.empty()) add_unfinished_init(facts);
  starting_.clear();
  for (const Warning& warning : std::exchange(fatal_warnings_, {})) {
    // A process that got as far as its footer has survived.
    if (run.tool != job_output_tool && run.status == RunStatus::ok) break;
    if (!run.rows.empty() && warning.place.line < run.rows.back().line) continue;
    facts.add(Topic::failure, "", warning.message, warning.place, warning.host);
    run.status = RunStatus::failed;
  }
  run.facts = facts.take();
  add_placement(run);
  if (!run.ranks) run.ranks = largest_count(run.facts, Topic::ranks);
  if (!run.nodes) run.nodes = largest_count(run.facts, Topic::nodes);
  if (run.tool == job_output_tool) run.hosts = hosts_in_facts(run.facts);
  add_choices_to_rows(run, tunes_by_share_);
}

}  // namespace ringside
