#include "formats/trace/survey.h"

#include <algorithm>

#include "core/text.h"
#include "core/units.h"
#include "formats/trace/dialects.h"

namespace ringside {
namespace {

class TraceSurvey {
 public:
  TraceSurvey(const TraceSources& sources, const TraceOptions& options) : sources_(sources), options_(options) {}

  void add(TraceLine& line, std::uint32_t file, std::int64_t number) {
    if (!is_replayed(sources_, file, line.rank, options_.ranks.value_or(most_ranks))) {
      if (skipped_++ == 0) first_skipped_ = {name(file), number};
      return;
    }
    note_rank(line.rank, file);
    const ActionSyntax& syntax = *line.syntax;
    // Long lines of counts are split only while they may still show that ranks are missing.
    if (per_rank_fields(syntax) == 0 || present_ == 1) {
      line.split_arguments();
      note_implied_ranks(line);
    }
    evidence_.add(dialect_signs(line), name(file), number);
    if (syntax.verb == Verb::init) note_init(line);
  }

  TraceShape finish() const {
    const int found = static_cast<int>(sources_.file_per_rank ? sources_.files.size() : file_of_.size());
    TraceShape shape{options_.ranks.value_or(found)};
    refuse_missing_ranks(shape.ranks);
    shape.dialect = options_.dialect ? *options_.dialect : evidence_.verdict(options_);
    shape.default_type_bytes = default_type_bytes_;
    if (!options_.warn) return shape;
    if (skipped_ > 0) {
      options_.warn(text("{} of other ranks {} skipped, from {} on", counted(skipped_, "line"),
                         skipped_ == 1 ? "is" : "are", to_string(first_skipped_)));
    }
    if (inits_differ_) {
      options_.warn(
          text("some ranks give init an argument and some don't; as in SimGrid, the last rank sets the "
               "default type of all, to {}",
               counted(default_type_bytes_, "byte")));
    }
    return shape;
  }

 private:
  static constexpr std::uint32_t absent = UINT32_MAX;

  const std::string& name(std::uint32_t file) const { return sources_.files[file].name; }

  void note_rank(std::size_t rank, std::uint32_t file) {
    if (rank >= file_of_.size()) file_of_.resize(rank + 1, absent);
    if (file_of_[rank] == file) return;
    if (file_of_[rank] != absent) {
      throw InputError(text("rank {} is also in {}; expected each rank in one file", rank, name(file_of_[rank])));
    }
    file_of_[rank] = file;
    ++present_;
  }

  void note_init(const TraceLine& line) {
    const std::uint32_t bytes = default_type_bytes_of(line);
    inits_differ_ |= init_rank_ >= 0 && bytes != default_type_bytes_;
    if (line.rank < init_rank_) return;
    init_rank_ = line.rank;
    default_type_bytes_ = bytes;
  }

  void note_implied_ranks(const TraceLine& line) {
    const auto imply = [&](std::size_t argument, int more) {
      if (argument >= line.arguments.size()) return;
      const std::int64_t number = to_integer(line.arguments[argument]).value_or(0);
      if (number < most_ranks) named_ranks_ = std::max(named_ranks_, number + more);
    };
    const ActionSyntax& syntax = *line.syntax;
    if (syntax.name == "comm_size") imply(0, 0);
    states_size_ |= syntax.name == "comm_size";
    if (const int arrays = per_rank_fields(syntax); arrays > 0) {
      // Up to four arguments are not counts, and displacements may double the rest.
      const bool displaced = syntax.collective == Collective::allgatherv || line.name == "allToAllV";
      const auto counts = static_cast<std::int64_t>(line.arguments.size()) - 4;
      counted_ranks_ = std::max(counted_ranks_, counts / (displaced ? 2 * arrays : arrays));
      return;
    }
    for (std::size_t i = 0; i < syntax.fields.size(); ++i) {
      const TraceField field = syntax.fields[i];
      if (field == TraceField::source || field == TraceField::destination || field == TraceField::root) imply(i, 1);
    }
  }

  void refuse_missing_ranks(int ranks) const {
    const bool gaps = present_ < ranks;
    const bool alone = present_ == 1 && !options_.ranks;
    const std::int64_t implied = std::max(named_ranks_, counted_ranks_);
    const bool short_of_size = states_size_ && named_ranks_ > ranks && !options_.ranks && !sources_.file_per_rank;
    if (!gaps && !(alone && implied > 1) && !short_of_size) return;
    if (!options_.ranks && !sources_.file_per_rank) ranks = static_cast<int>(std::max<std::int64_t>(ranks, implied));
    std::vector<int> missing;
    std::vector<int> present;
    for (int rank = 0; rank < ranks; ++rank) {
      const bool found = static_cast<std::size_t>(rank) < file_of_.size() && file_of_[rank] != absent;
      (found ? present : missing).push_back(rank);
    }
    if (sources_.file_per_rank && static_cast<std::size_t>(missing[0]) < sources_.files.size()) {
      throw InputError({name(missing[0])},
                       text("there is no line of rank {0} here, but this is entry {0} of {1}; expected the list in "
                            "the order of the ranks (a folder needs no order)",
                            missing[0], sources_.name));
    }
    const auto ranks_text = [](const std::vector<int>& some) {
      return some.empty() ? "none" : text("rank{} {}", some.size() == 1 ? "" : "s", as_ranges(some));
    };
    throw InputError(
        {sources_.name},
        text("{} {} missing: of at least {}, the trace holds {}; expected a list file, a folder or a "
             "merged trace with every rank",
             ranks_text(missing), missing.size() == 1 ? "is" : "are", counted(ranks, "rank"), ranks_text(present)));
  }

  const TraceSources& sources_;
  const TraceOptions& options_;
  bool states_size_ = false;
  DialectEvidence evidence_;
  std::vector<std::uint32_t> file_of_;  // by rank
  int present_ = 0;
  std::int64_t named_ranks_ = 0;    // the least that peers, roots and comm_size need
  std::int64_t counted_ranks_ = 0;  // the least that the lengths of lines need
  std::int64_t skipped_ = 0;
  Place first_skipped_;
  int init_rank_ = -1;
  std::uint32_t default_type_bytes_ = 1;
  bool inits_differ_ = false;
};

}  // namespace

TraceShape survey_trace(const TraceSources& sources, const TraceOptions& options) {
  if (options.ranks && (*options.ranks < 1 || *options.ranks > most_ranks)) {
    throw InputError(text("expected from 1 to {}, but found {}", counted(most_ranks, "rank"), *options.ranks));
  }
  TraceSurvey survey(sources, options);
  for_each_trace_line(sources, [&](TraceLine& line, std::uint32_t file, std::int64_t number) {
    survey.add(line, file, number);
    return true;
  });
  const TraceShape shape = survey.finish();
  if (shape.ranks == 0)
    throw InputError({sources.files[0].name}, "the file is empty; expected 'RANK ACTION ...' lines");
  return shape;
}

}  // namespace ringside
