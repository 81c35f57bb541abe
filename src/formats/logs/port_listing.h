#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "formats/logs/fact_set.h"

namespace ringside {

/// Turns the output of ibstat and ibstatus into a Topic::port for each RDMA port. Several hosts' lines may be mixed,
/// each with its host in front, or follow each other under a shell's prompt or the headings of clush -b and dshbak.
class PortListing {
 public:
  /// Takes a line as it was printed, since "Rate:" can't be told from a host's prefix without the heading above it.
  /// False if the line is no part of such a listing.
  bool take(std::string_view line, const Place& place, FactSet& facts);
  /// Adds the ports that are being read.
  void finish(FactSet& facts);

 private:
  struct OpenPort {
    std::string device;
    std::string number;
    bool active = false;
    std::string gigabits;
    std::string link_layer;
    bool one_lane = false;
    Place place;  // of the rate, or of the state of a port that is not active
  };
  void add(OpenPort& port, std::string_view host, FactSet& facts) const;
  void look_for_owner(std::string_view line, FactSet& facts);

  std::map<std::string, OpenPort> by_host_;
  std::vector<std::string> owners_;  // of the lines that have no host in front
  std::string under_rule_;           // the line before this one, if a line of dashes stood above it
  bool after_rule_ = false;
  std::size_t prefix_words_ = 0;  // before the last heading
};

}  // namespace ringside
