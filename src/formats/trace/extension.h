#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "formats/trace/syntax.h"

// Ringside's additions to SimGrid's format. docs/record.md describes them.

namespace ringside {

/// Reads a comment line, and notes in `line` what it declares if it is the extension's header.
void read_extension_header(std::string_view comment, TraceLine& line);
std::string extension_header(bool cpu_time);

/// Whether SimGrid would reject or misread a line.
bool uses_extension(const TraceLine& line);

/// The communicators that a trace has declared so far.
class CommunicatorNames {
 public:
  /// Reads `comm NAME MEMBER...`. A name must have the same members wherever it is declared.
  void declare(const TraceLine& line, int ranks);
  /// Moves `comm=NAME` and `skip=N` from the end of a line's arguments into `action`, and gives the size of the
  /// line's communicator.
  int take_named_arguments(TraceLine& line, int ranks, Action& action) const;

  std::vector<TraceCommunicator> communicators;  // but for the world

 private:
  struct Declared {
    std::uint32_t number = 0;
    std::string members_as_written;
    std::vector<std::pair<int, int>> members_by_rank;
  };

  std::map<std::string, Declared, std::less<>> declared_;
  std::size_t members_in_all_ = 0;
};

}  // namespace ringside
