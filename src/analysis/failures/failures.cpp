// Sorts a run's warnings and errors into known kinds, and decides which of them ended the job.
#include "analysis/failures/failures.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>
#include <variant>

#include "analysis/failures/known_failure.h"
#include "analysis/failures/watchdog.h"
#include "analysis/hangs/job_ranks.h"
#include "core/units.h"

namespace ringside {
namespace {

/// KnownFailure::phrases, parsed once.
class Phrases {
 public:
  explicit Phrases(std::string_view phrases) {
    // Blanks at the ends of a phrase count, which split() would trim.
    for (std::size_t start = 0; start < phrases.size();) {
      const std::size_t end = std::min(phrases.find('|', start), phrases.size());
      const std::string phrase = lower(phrases.substr(start, end - start));
      const std::vector<std::string_view> parts = split(phrase, '&');
      alternatives_.push_back(parts.size() == 1 ? std::vector{phrase}
                                                : std::vector<std::string>(parts.begin(), parts.end()));
      start = end + 1;
    }
  }

  /// `line` is in lower case.
  bool match(std::string_view line) const {
    const auto is_there = [&](const std::string& part) { return line.find(part) != std::string_view::npos; };
    return std::any_of(alternatives_.begin(), alternatives_.end(),
                       [&](const auto& parts) { return std::all_of(parts.begin(), parts.end(), is_there); });
  }

 private:
  std::vector<std::vector<std::string>> alternatives_;
};

std::string searched_text(const Fact& line) { return lower(line.subject + " " + line.value); }

const KnownFailure* kind_of(const Fact& line) {
  static const auto rows = [] {
    std::vector<std::pair<const KnownFailure*, Phrases>> all;
    for (const auto table : {harmless_messages, resource_failures, gpu_failures, transport_failures, rdma_failures,
                             libfabric_failures, mpi_failures, connection_failures, process_failures}) {
      for (const KnownFailure& known : table()) all.emplace_back(&known, Phrases(known.phrases));
    }
    return all;
  }();
  // NCCL can do without a library such as libibverbs, but a program that is linked to it can't.
  static const Phrases loader_errors("error while loading shared libraries|ImportError");
  const std::string words = searched_text(line);
  for (const auto& [known, phrases] : rows) {
    // What a library merely warns of is no exception of the program's.
    if (known->code == Code::program_error && line.topic != Topic::failure) continue;
    if (phrases.match(words) && !(known->gravity == Gravity::harmless && loader_errors.match(words))) return known;
  }
  return nullptr;
}

Explanation explanation_of(const KnownFailure& known, const Symptom& symptom) {
  if (known.meaning.index() == 1) return std::get<1>(known.meaning)(symptom);
  Explanation explanation{std::get<0>(known.meaning)};
  if (*known.advice != 0) explanation.steps.push_back({known.advice, known.setting});
  return explanation;
}

/// Messages that differ only in their numbers.
struct MessageGroup {
  const KnownFailure* known = nullptr;  // null for an unknown warning
  FactList lines;

  Gravity gravity() const { return known != nullptr ? known->gravity : Gravity::vague; }
  bool can_end_job() const { return gravity() != Gravity::degrading && gravity() != Gravity::harmless; }
  bool names_cause() const { return gravity() <= Gravity::fatal_here; }
};

bool is_before(const Place& a, const Place& b) { return a.file == b.file && a.line < b.line; }

/// The lines that the job outlived: exceptions of a rank that later waited in a collective, and all that came before
/// the last restart after which it died again.
std::set<const Fact*> outlived_lines(const Run& run) {
  const FactList failures = facts_about(run.facts, Topic::failure);
  std::set<const Fact*> outlived;
  for (const Fact* restart : facts_about(run.facts, Topic::note, restart_note)) {
    const auto is_later = [&](const Fact* line) { return is_before(restart->place, line->place); };
    if (std::none_of(failures.begin(), failures.end(), is_later)) continue;
    for (const Fact* line : joined(failures, facts_about(run.facts, Topic::warning))) {
      if (line->count == 1 && is_before(line->place, restart->place)) outlived.insert(line);
    }
  }
  std::map<std::string_view, const Fact*> timeouts;
  for (const Fact* line : failures) {
    if (!line->subject.empty() && line->value.starts_with("Watchdog caught")) timeouts[line->subject] = line;
  }
  for (const Fact* line : failures) {
    const auto timeout = timeouts.find(line->subject);
    if (timeout == timeouts.end() || !is_before(line->place, timeout->second->place)) continue;
    if (const KnownFailure* known = kind_of(*line); known != nullptr && known->code == Code::program_error)
      outlived.insert(line);
  }
  return outlived;
}

/// By gravity. An unknown warning may say more than a vague error, and otherwise the earliest line comes first.
std::vector<MessageGroup> grouped_messages(const Run& run) {
  const FactList warnings = facts_about(run.facts, Topic::warning);
  std::set<std::string_view> with_source;
  for (const Fact* warning : warnings) {
    if (!warning->subject.empty()) with_source.insert(warning->value);
  }
  const std::set<const Fact*> outlived = outlived_lines(run);
  std::vector<MessageGroup> groups;
  std::map<std::pair<const KnownFailure*, std::string>, std::size_t> numbers;
  for (const Fact& line : run.facts) {
    if ((line.topic != Topic::warning && line.topic != Topic::failure) || outlived.contains(&line)) continue;
    // Tracebacks repeat a warning without its source file, which may be what tells its kind.
    if (line.subject.empty() && with_source.contains(line.value)) continue;
    const KnownFailure* known = kind_of(line);
    if (known == nullptr && line.topic == Topic::failure) continue;
    std::string likeness = known == nullptr ? line.value : "";
    std::erase_if(likeness, is_digit);
    const auto [entry, fresh] = numbers.try_emplace({known, std::move(likeness)}, groups.size());
    (fresh ? groups.emplace_back(known) : groups[entry->second]).lines.push_back(&line);
  }
  const auto order = [](const MessageGroup& group) {
    return std::pair(group.gravity() == Gravity::fatal_here ? Gravity::fatal : group.gravity(),
                     !group.names_cause() && group.known != nullptr);
  };
  std::stable_sort(groups.begin(), groups.end(), [&](auto& a, auto& b) { return order(a) < order(b); });
  return groups;
}

/// Whether it shows that the job died, even where the benchmark's table is whole.
bool shows_death(const MessageGroup& group) {
  const auto is_remark = [](const Fact* line) { return line->subject == remark_subject; };
  if (std::all_of(group.lines.begin(), group.lines.end(), is_remark)) return false;
  if (group.known == nullptr)
    return Phrases(" fatal|unrecoverable|aborting").match(searched_text(*group.lines.front()));
  return group.can_end_job();
}

std::string quoted_with_hosts(const Run& run, const FactList& lines) {
  std::vector<std::string> whole = values_of(facts_about(run.facts, Topic::continuation, lines.front()->value));
  whole.insert(whole.begin(), lines.front()->value);
  return text("\"{}\"{}", join(whole, " "), on_hosts(lines));
}

std::vector<int> ranks_that_printed(const FactList& lines) {
  std::set<int> ranks;
  for (const Fact* line : lines) {
    const std::int64_t rank = line->topic == Topic::failure ? to_integer(line->subject).value_or(-1) : -1;
    if (rank >= 0 && rank < most_ranks) ranks.insert(static_cast<int>(rank));
  }
  return {ranks.begin(), ranks.end()};
}

Finding known_finding(const Evidence& evidence, const MessageGroup& group, bool died) {
  const Explanation explanation = explanation_of(*group.known, {evidence, group.lines});
  const std::vector<int> ranks = ranks_that_printed(group.lines);
  Severity severity = died && group.can_end_job() ? Severity::error : Severity::warning;
  if (group.gravity() == Gravity::harmless) severity = Severity::info;
  const bool names_others = !explanation.culprits.empty();
  return {group.known->code,
          severity,
          text("{} The log says {}{}.", explanation.meaning, quoted_with_hosts(evidence.run, group.lines),
               ranks.empty() ? "" : text(" ({})", ranks_in_words(ranks))),
          advice_for(evidence, explanation.steps),
          places_of(group.lines),
          names_others ? std::vector<std::string>{} : hosts_of(group.lines),
          names_others ? explanation.culprits : ranks,
          names_others || group.gravity() == Gravity::root || group.gravity() == Gravity::fatal_here};
}

Finding unknown_finding(const Run& run, const MessageGroup& group, bool died, bool cause_known) {
  Finding finding{.code = Code::other_warning,
                  .severity = died && !cause_known ? Severity::error : Severity::warning,
                  .message = text("NCCL warned {}.", quoted_with_hosts(run, group.lines)),
                  .evidence = places_of(group.lines),
                  .hosts = hosts_of(group.lines)};
  if (died || run.rows.empty()) {
    if (!cause_known) finding.next_step = "Start from the earliest warning; the others often follow from it.";
  } else if (const Fact& line = *group.lines.front();
             line.subject != remark_subject &&
             Phrases("fail|error|unable|could not|cannot|timed out|timeout").match(searched_text(line))) {
    finding.code = Code::error_survived;
    finding.message += " The table is whole, but that is an error, and it may have ended another rank.";
    finding.next_step = "Check the job's exit status, and repeat the run to see whether the error comes again.";
  } else {
    finding.message += " The run finished all the same.";
  }
  return finding;
}

/// A job that hangs while it starts may print nothing but its addresses.
void add_address_trouble(const Evidence& evidence, bool died, Findings& findings) {
  const Explanation trouble = address_trouble(evidence, "");
  const bool stuck = died || !facts_about(evidence.run.facts, Topic::unfinished_init).empty();
  if (trouble.meaning.empty() || !stuck || !evidence.run.rows.empty() || shows_transports(evidence.run)) return;
  findings.push_back({Code::connection_failed, died ? Severity::error : Severity::warning, trouble.meaning,
                      advice_for(evidence, trouble.steps), places_of(facts_about(evidence.run.facts, Topic::address))});
}

}  // namespace

bool Symptom::says(std::string_view phrases) const {
  const Phrases parsed(phrases);
  return std::any_of(lines.begin(), lines.end(), [&](const Fact* line) { return parsed.match(searched_text(*line)); });
}

FactList fatal_lines_of(const Run& run) {
  FactList lines;
  for (const MessageGroup& group : grouped_messages(run)) {
    if (shows_death(group)) lines.push_back(group.lines.front());
  }
  const std::set<const Fact*> listed_already(lines.begin(), lines.end());
  for (const Fact* failure : facts_about(run.facts, Topic::failure)) {
    if (!listed_already.contains(failure)) lines.push_back(failure);
  }
  return lines;
}

void explain_failures(const Evidence& evidence, bool died, Findings& findings) {
  const std::vector<MessageGroup> groups = grouped_messages(evidence.run);
  const bool cause_known = !groups.empty() && groups.front().names_cause();
  const bool connection_explained = std::any_of(groups.begin(), groups.end(), [](const MessageGroup& group) {
    return group.known != nullptr && group.known->code == Code::connection_failed;
  });
  if (!cause_known && !connection_explained) add_address_trouble(evidence, died, findings);
  explain_waits(evidence.run, cause_known, findings);
  for (const MessageGroup& group : groups) {
    if (group.known == nullptr) {
      findings.push_back(unknown_finding(evidence.run, group, died, cause_known));
      continue;
    }
    // Where the cause is known, a vague error only repeats it.
    const bool redundant = cause_known && group.gravity() == Gravity::vague && group.known->code != Code::job_killed;
    const bool explained =
        group.gravity() == Gravity::harmless && find_code(findings, Code::socket_fallback) != nullptr;
    if (group.gravity() == Gravity::echo || explained) continue;
    findings.push_back(known_finding(evidence, group, died));
    if (redundant) findings.back().severity = Severity::info;
    // Whatever went wrong after the first fault may follow from it.
    findings.back().blames = findings.back().blames && &group == &groups.front();
  }
}

}  // namespace ringside
