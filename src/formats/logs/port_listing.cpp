#include "formats/logs/port_listing.h"

#include <algorithm>
#include <utility>

#include "core/host_list.h"
#include "formats/logs/prefixes.h"
#include "formats/logs/scan.h"

namespace ringside {

bool PortListing::take(std::string_view line, const Place& place, FactSet& facts) {
  constexpr std::size_t longest_line = 300;
  if (line.size() > longest_line) return false;
  look_for_owner(line, facts);
  const std::size_t heading = std::min(line.find("CA '"), line.find("Infiniband device '"));
  const bool is_heading = heading != std::string_view::npos && (heading == 0 || is_blank(line[heading - 1]));
  if (!is_heading && by_host_.empty()) return false;
  if (is_heading) prefix_words_ = split_blanks(line.substr(0, heading)).size();
  const std::string host = prefix_words_ > 0 ? host_in_prefix(line) : "";
  if (!is_heading && !by_host_.contains(host)) return false;
  for (std::size_t word = 0; word < prefix_words_; ++word) scan::take_word(line);
  line = trim(line);

  OpenPort& port = by_host_[host];
  const std::string key = without_separators(scan::before(line, ":"));
  const std::string_view value = trim(scan::after(line, ":"));
  if (is_heading || (scan::skip(line, "Port ") && scan::all_digits(scan::before(line, ":")))) {
    add(port, host, facts);
    // Old versions name no link layer.
    port = {.device = is_heading ? std::string(scan::before(scan::after(line, "'"), "'")) : port.device,
            .number = std::string(scan::leading_digits(is_heading ? scan::after(line, " port ") : line)),
            .link_layer = "InfiniBand",
            .place = place};
  } else if (key == "state") {
    port.active = lower(scan::last_word(value)) == "active";
    port.place = place;
  } else if (key == "rate") {
    port.gigabits = scan::first_word(value);
    port.one_lane = scan::has(value, "(1X");
    if (port.active) port.place = place;
  } else if (key == "linklayer") {
    port.link_layer = scan::first_word(value);
    add(port, host, facts);
  } else {
    return false;
  }
  return true;
}

/// "root@a:~# ibstat", "[root@a ~]$ ibstatus", "$ ssh a ibstat", or "a[1-4] (4)" between two lines of dashes.
void PortListing::look_for_owner(std::string_view line, FactSet& facts) {
  constexpr std::size_t shortest_rule = 15;
  line = trim(line);
  const bool rule = line.size() >= shortest_rule && line.find_first_not_of('-') == std::string_view::npos;
  std::string owner = rule ? under_rule_ : "";
  under_rule_ = std::exchange(after_rule_, rule && owner.empty()) && !rule ? scan::before(line, " (") : "";
  if (line.ends_with(" ibstat") || line.ends_with(" ibstatus")) {
    const std::string_view name = scan::has(line, "ssh ") ? scan::word_after(line, "ssh ") : scan::after(line, "@");
    const std::string_view host = name.substr(name.find('@') + 1);
    owner = host.substr(0, host.find_first_of(": ]#$"));
  }
  if (owner.empty() || scan::has(owner, " ")) return;
  finish(facts);
  try {
    owners_ = expand_host_list(owner);
  } catch (const InputError&) {
    owners_.clear();  // it was a title
  }
}

void PortListing::finish(FactSet& facts) {
  for (auto& [host, port] : by_host_) add(port, host, facts);
}

void PortListing::add(OpenPort& port, std::string_view host, FactSet& facts) const {
  const std::string gigabits = std::exchange(port.gigabits, {});
  if (gigabits.empty() || port.number.empty()) return;
  const std::string state =
      text("{} {} {}{}", port.active ? "active" : "down", gigabits, port.link_layer, port.one_lane ? " 1X" : "");
  for (const std::string& owner : host.empty() && !owners_.empty() ? owners_ : std::vector{std::string(host)}) {
    // Benchmarks cut a host's name at its first dot.
    facts.add(Topic::port, text("{}:{}", port.device, port.number), state, port.place, scan::before(owner, "."));
  }
}

}  // namespace ringside
