#include <set>

#include "core/text.h"
#include "core/units.h"
#include "formats/trace/sources.h"

namespace ringside {
namespace {

Application read_application(std::string_view line, const std::string& file, TraceOptions options) {
  const std::vector<std::string_view> words = split_blanks(line);
  if (words.size() != 4) {
    throw InputError(text("expected 'NAME TRACE RANKS DELAY_FLOPS', but found {}", in_quotes(line)));
  }
  const std::optional<std::int64_t> ranks = to_integer(words[2]);
  if (!ranks || *ranks < 1 || *ranks > most_ranks) {
    throw InputError(text("expected from 1 to {}, but found {}", counted(most_ranks, "rank"), in_quotes(words[2])));
  }
  const std::optional<double> delay_flops = to_number(words[3]);
  if (!delay_flops || *delay_flops < 0) {
    throw InputError(text("expected a delay of 0 flops or more, but found {}", in_quotes(words[3])));
  }
  const std::optional<std::string> trace = resolve_listed_path(std::string(words[1]), file);
  if (!trace) {
    throw InputError(
        text("the trace {} is neither in the working directory nor beside this file", in_quotes(words[1])));
  }
  options.ranks = static_cast<int>(*ranks);
  return {std::string(words[0]), read_trace(*trace, options), *delay_flops};
}

}  // namespace

std::vector<Application> read_applications(const std::string& path, const TraceOptions& options) {
  std::vector<Application> applications;
  std::set<std::string> names;
  std::size_t ranks = 0;
  LineReader reader(path);
  for (std::string_view line; next_content_line(reader, line);) {
    applications.push_back(at_place(reader.place(), [&] { return read_application(line, path, options); }));
    if (!names.insert(applications.back().name).second) {
      throw InputError(reader.place(), text("the name {} is already taken", in_quotes(applications.back().name)));
    }
    ranks += applications.back().trace.ranks.size();
    if (ranks > most_ranks) {
      throw InputError(reader.place(), text("the applications exceed the limit of {}", counted(most_ranks, "rank")));
    }
  }
  if (applications.empty()) {
    throw InputError({reader.name()}, "the file is empty; expected a 'NAME TRACE RANKS DELAY_FLOPS' per application");
  }
  return applications;
}

}  // namespace ringside
