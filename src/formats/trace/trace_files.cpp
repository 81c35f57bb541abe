// Reads a trace into a packed program for each rank. A line's meaning can depend on the whole trace: its dialect, and
// the number of ranks. Most traces are read in one pass that assumes the usual answers. If a line casts doubt on those,
// the trace is surveyed first and then read again.

#include "formats/trace/trace_files.h"

#include <algorithm>
#include <unordered_set>

#include "core/text.h"
#include "core/units.h"
#include "formats/trace/action_parser.h"
#include "formats/trace/dialects.h"
#include "formats/trace/recent_lines.h"

namespace ringside {
namespace {

Trace trace_without_ranks(const TraceSources& sources) {
  Trace trace;
  trace.files.reserve(sources.files.size());
  for (const TraceFile& file : sources.files) trace.files.push_back(file.name);
  return trace;
}

/// Which ranks have reached `finalize`. A trace written by hand may have none, but a recorder writes it for all.
class FinalizedRanks {
 public:
  void note(const TraceLine& line) {
    if (line.syntax->name == "finalize") ranks_.insert(line.rank);
  }

  void refuse_if_cut_off(const Trace& trace) const {
    std::vector<int> others;
    for (int rank = 0; !ranks_.empty() && rank < std::ssize(trace.ranks); ++rank) {
      if (!ranks_.contains(rank)) others.push_back(rank);
    }
    if (others.empty() || others.size() == trace.ranks.size()) return;
    const Program& first = trace.ranks[others.front()];
    throw InputError(
        {trace.files[first.file], first.last_line()},
        text("the trace is cut off: rank {} ends here without finalize, which {} of the {} reach{}; record it "
             "again, or add finalize to rank{} {} if nothing is missing",
             others.front(), trace.ranks.size() - others.size(), counted(std::ssize(trace.ranks), "rank"),
             trace.ranks.size() - others.size() == 1 ? "es" : "", others.size() == 1 ? "" : "s", as_ranges(others)));
  }

 private:
  std::unordered_set<int> ranks_;
};

/// Reads the usual trace in one pass, with no survey. It gives up at whatever a survey might judge otherwise.
class PlainTraceReader {
 public:
  PlainTraceReader(const TraceSources& sources, const TraceOptions& options)
      : sources_(sources), options_(options), trace_(trace_without_ranks(sources)) {
    if (sources.file_per_rank) ranks_ = static_cast<int>(sources.files.size());
    if (options.ranks) ranks_ = options.ranks;
    shape_ = {ranks_.value_or(most_ranks), options.dialect.value_or(Dialect::current)};
  }

  std::optional<Trace> read() {
    try {
      const auto visit = [&](TraceLine& line, std::uint32_t file, std::int64_t at) { return add(line, file, at); };
      const auto take = [&](std::string_view words, std::uint32_t file, std::int64_t at) {
        return add_repeated(words, file, at);
      };
      if (!for_each_trace_line(sources_, visit, take)) return std::nullopt;
    } catch (const InputError&) {
      return std::nullopt;  // the line may be good in another dialect; if not, the second pass reports it
    }
    const int ranks = static_cast<int>(trace_.ranks.size());
    if (ranks < 2 || present_ != ranks || ranks != ranks_.value_or(ranks) || highest_peer_ >= ranks)
      return std::nullopt;
    finalized_.refuse_if_cut_off(trace_);
    trace_.communicators = std::move(names_.communicators);
    return std::move(trace_);
  }

 private:
  /// False unless the line has a recent one's words, after a rank that has had a line in this file.
  bool add_repeated(std::string_view words, std::uint32_t file, std::int64_t number) {
    constexpr std::size_t most_digits = 7;
    std::size_t rank = 0;
    std::size_t at = 0;
    for (; at < std::min(words.size(), most_digits) && is_digit(words[at]); ++at) rank = rank * 10 + (words[at] - '0');
    const std::size_t digits = at;
    while (at < words.size() && (words[at] == ' ' || words[at] == '\t')) ++at;
    if (at == digits || rank >= trace_.ranks.size()) return false;
    Program& program = trace_.ranks[rank];
    const PackedAction* const action =
        program.packed_bytes() > 0 && program.file == file ? recent_.find(words.substr(at)) : nullptr;
    if (action == nullptr) return false;
    program.append(*action, number);
    return true;
  }

  [[gnu::noinline]] bool add(TraceLine& line, std::uint32_t file, std::int64_t number) {
    if (!is_replayed(sources_, file, line.rank, shape_.ranks)) return false;
    if (!ranks_ && (line.syntax->extension || per_rank_fields(*line.syntax) > 0)) return false;
    trace_.cpu_time |= line.cpu_time;
    line.split_arguments();
    if (!options_.dialect && dialect_signs(line).old_name) return false;
    if (line.syntax->verb == Verb::init) {
      if (present_ > 0 && shape_.default_type_bytes != default_type_bytes_of(line)) return false;
      shape_.default_type_bytes = default_type_bytes_of(line);
    }
    if (line.syntax->name == "comm_size" && !line.arguments.empty()) {
      const std::int64_t size = std::clamp<std::int64_t>(to_integer(line.arguments[0]).value_or(0), 0, most_ranks);
      highest_peer_ = std::max(highest_peer_, static_cast<int>(size) - 1);
    }
    finalized_.note(line);
    Action& action = action_;
    if (!parse_action(line, shape_, names_, action)) return true;
    packed_.pack(action);
    // What a line of the extension means can depend on its rank.
    if (!line.extended && line.syntax->verb != Verb::init) recent_.keep({line.name.begin(), line.rest.end()}, packed_);
    highest_peer_ = std::max({highest_peer_, action.source, action.destination, action.root});
    return append(line.rank, file, number);
  }

  bool append(int rank, std::uint32_t file, std::int64_t number) {
    if (static_cast<std::size_t>(rank) >= trace_.ranks.size()) {
      if (rank > max_unsurveyed_ranks) return false;
      trace_.ranks.resize(rank + 1);
    }
    Program& program = trace_.ranks[rank];
    if (program.packed_bytes() == 0) {
      ++present_;
      program.file = file;
    }
    program.append(packed_, number);
    return program.file == file;
  }

  // One mistyped rank should not take much memory.
  static constexpr int max_unsurveyed_ranks = 1 << 18;

  const TraceSources& sources_;
  const TraceOptions& options_;
  Trace trace_;
  std::optional<int> ranks_;
  TraceShape shape_;
  CommunicatorNames names_;
  FinalizedRanks finalized_;
  RecentLines recent_;
  Action action_;
  PackedAction packed_;
  int present_ = 0;
  int highest_peer_ = 0;
};

Trace read_surveyed_trace(const TraceSources& sources, const TraceShape& shape) {
  Trace trace = trace_without_ranks(sources);
  trace.ranks.resize(shape.ranks);
  CommunicatorNames names;
  FinalizedRanks finalized;
  Action action;
  PackedAction packed;
  for_each_trace_line(sources, [&](TraceLine& line, std::uint32_t file, std::int64_t number) {
    if (!is_replayed(sources, file, line.rank, shape.ranks)) return true;
    Program& program = trace.ranks[line.rank];
    program.file = file;
    trace.cpu_time |= line.cpu_time;
    line.split_arguments();
    if (parse_action(line, shape, names, action)) {
      packed.pack(action);
      program.append(packed, number);
    } else {
      finalized.note(line);
    }
    return true;
  });
  finalized.refuse_if_cut_off(trace);
  trace.communicators = std::move(names.communicators);
  return trace;
}

}  // namespace

Trace read_trace(const std::string& path, const TraceOptions& options) {
  const TraceSources sources = find_trace_sources(path, options);
  sources.expect_passes(1);
  if (std::optional<Trace> trace = PlainTraceReader(sources, options).read()) return std::move(*trace);
  sources.expect_passes(2);
  return read_surveyed_trace(sources, survey_trace(sources, options));
}

}  // namespace ringside
