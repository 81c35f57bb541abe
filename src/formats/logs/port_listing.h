#pragma once

#include <string>
#include <string_view>

#include "formats/logs/fact_set.h"

namespace ringside {

/// Turns the output of ibstat and ibstatus into a Topic::port for each RDMA port.
class PortListing {
 public:
  /// False if the line is no part of such a listing.
  bool take(std::string_view line, const Place& place, FactSet& facts);
  /// Adds the port that is being read, if any.
  void finish(FactSet& facts);

 private:
  std::string device_;
  std::string port_;
  bool active_ = false;
  std::string gigabits_;
  std::string link_layer_;
  Place place_;  // of the rate, or of the state of a port that is not active
};

}  // namespace ringside
