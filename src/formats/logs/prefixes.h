#pragma once

#include <string>
#include <string_view>

namespace ringside {

/// A line as its program printed it.
struct BareLine {
  std::string_view words;
  int rank = 0;  // where the launcher's prefix gives it
};

/// Removes colours, and what launchers and log collectors put in front: "[1,0]<stdout>:", which may also stand inside
/// the line, srun's "12: ", MPICH's "[12] ", pdsh's "host: ", Docker's "name | " and time stamps. The result may point
/// into `scratch`.
BareLine without_prefixes(std::string_view line, std::string& scratch);

/// The host, pod or container in pdsh's "host: ", kubectl's "[pod/a/b] ", Docker's "name | " or GNU parallel's
/// "host\t". Empty for any other line, and for the prefixes of a job's ranks.
std::string host_in_prefix(std::string_view line);

/// Without the tags such as "[0]" that a launcher puts before each piece of a row. The result may point into `scratch`.
std::string_view without_inner_tags(std::string_view row, std::string& scratch);

/// Learns any other prefix from what stands before a benchmark's title, and removes as many words from the lines that
/// follow. A line that begins with '#' shows that there is none.
class UnknownPrefix {
 public:
  BareLine without(BareLine line);

 private:
  std::size_t words_ = 0;
  bool numeric_ = false;  // it begins with a digit
  bool touches_ = false;  // no space follows it, so that it ends at `last_mark_`
  char last_mark_ = 0;
};

}  // namespace ringside
