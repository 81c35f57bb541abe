#include "formats/plans/mpi_transports.h"

#include "formats/line_reader.h"
#include "formats/logs/scan.h"

namespace ringside {
namespace {

/// From "mca: bml: Using vader btl for send to ..." or "select: component ucx selected". Empty for other lines, for
/// a rank's sends to itself, and for ob1, which is the layer that uses the btl.
std::string mpi_transport_in(std::string_view line) {
  const std::string_view btl = scan::word_after(line, "mca: bml: Using ");
  if (btl == "vader" || btl == "sm" || btl == "smcuda") return "shared memory";
  if (btl == "tcp") return "TCP";
  if (!btl.empty()) return btl == "self" ? "" : "the btl " + std::string(btl.substr(0, 32));
  const std::string_view pml = scan::word_after(line, "select: component ");
  return pml.empty() || pml == "ob1" || !line.ends_with(std::string(pml) + " selected")
             ? ""
             : "the pml " + std::string(pml.substr(0, 32));
}

}  // namespace

std::vector<Fact> read_mpi_transports(const std::string& path) {
  constexpr std::size_t most_transports = 16;
  std::vector<Fact> facts;
  LineReader reader(path);
  for (std::string_view line; facts.size() < most_transports && reader.next(line);) {
    const std::string transport = mpi_transport_in(line);
    if (transport.empty() || find_value(facts, Topic::note, transport) != nullptr) continue;
    facts.push_back({Topic::note, mpi_transport_note, transport, reader.place()});
  }
  return facts;
}

}  // namespace ringside
