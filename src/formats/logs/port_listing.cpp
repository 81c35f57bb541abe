#include "formats/logs/port_listing.h"

#include <utility>

#include "formats/logs/scan.h"

namespace ringside {

bool PortListing::take(std::string_view line, const Place& place, FactSet& facts) {
  const auto begin_port = [&](std::string_view number) {
    port_ = scan::leading_digits(number);
    link_layer_ = "InfiniBand";  // old versions name no other
    place_ = place;
  };
  if (scan::skip(line, "CA '") || scan::skip(line, "Infiniband device '")) {
    finish(facts);
    device_ = scan::before(line, "'").substr(0, FactSet::longest_host);
    begin_port(scan::after(line, " port "));
    return true;
  }
  if (device_.empty()) return false;
  const std::string key = without_separators(scan::before(line.substr(0, FactSet::longest_host), ":"));
  const std::string_view value = trim(scan::after(line, ":"));
  if (scan::skip(line, "Port ") && scan::all_digits(scan::before(line, ":"))) {
    finish(facts);
    begin_port(line);
  } else if (key == "state") {
    active_ = lower(scan::last_word(value)) == "active";
    place_ = place;
  } else if (key == "rate") {
    gigabits_ = scan::first_word(value);
    if (active_) place_ = place;
  } else if (key == "linklayer") {
    link_layer_ = scan::first_word(value);
    finish(facts);
  } else {
    return false;
  }
  return true;
}

void PortListing::finish(FactSet& facts) {
  const std::string gigabits = std::exchange(gigabits_, {});
  if (gigabits.empty() || port_.empty()) return;
  facts.add(Topic::port, text("{}:{}", device_, port_),
            text("{} {} {}", active_ ? "active" : "down", gigabits, link_layer_), place_);
}

}  // namespace ringside
