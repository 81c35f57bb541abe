#include "analysis/check/listings.h"

#include <algorithm>
#include <cctype>
#include <set>

#include "analysis/check/facts.h"
#include "core/text.h"

namespace ringside {
namespace {

bool is_in_name(unsigned char c) { return std::isalnum(c) != 0; }

/// The longest name of the runs' hosts that the path holds; empty if there is none.
std::string host_in_path(const std::string& file, const std::vector<Run>& runs) {
  const std::string path = "/" + file + "/";
  std::string owner;
  for (const Run& run : runs) {
    for (const std::string& host : run.hosts) {
      const std::size_t at = path.rfind(host);
      if (host.size() > std::max<std::size_t>(owner.size(), 1) && at != std::string::npos && at > 0 &&
          !is_in_name(path[at - 1]) && !is_in_name(path[at + host.size()]))
        owner = host;
    }
  }
  return owner;
}

/// Whether the listing's file or folder is named like a host, as in "ibstat_login1.txt", by a word that the log's path
/// lacks.
bool names_other_host(const std::string& listing, const std::string& log) {
  const std::size_t last_slash = listing.rfind('/');
  const std::size_t start = last_slash == std::string::npos ? 0 : listing.rfind('/', last_slash - 1) + 1;
  std::string words = lower(listing.substr(start));
  std::replace_if(words.begin(), words.end(), [](char c) { return !is_in_name(c); }, ' ');
  const std::vector<std::string_view> names = split_blanks(words);
  return std::any_of(names.begin(), names.end(), [&](std::string_view name) {
    const bool numbered = !is_digit(name.front()) && is_digit(name.back());
    return (numbered || name.starts_with("login") || name.starts_with("head")) && !mentions(log, name);
  });
}

}  // namespace

bool is_port_listing(const Run& evidence) {
  return !evidence.facts.empty() && std::all_of(evidence.facts.begin(), evidence.facts.end(),
                                                [](const Fact& fact) { return fact.topic == Topic::port; });
}

void lend_ports(Run listing, std::vector<Run>& runs) {
  const std::string owner = host_in_path(listing.place.file, runs);
  for (Fact& fact : listing.facts) {
    if (!owner.empty() && fact.hosts.empty()) fact.hosts = {{owner, fact.place.line}};
  }
  bool used = false;
  for (Run& run : runs) {
    const std::set<std::string_view> hosts(run.hosts.begin(), run.hosts.end());
    const bool foreign = names_other_host(listing.place.file, run.place.file);
    for (Fact fact : listing.facts) {
      const bool for_every_node = fact.hosts.empty() && !foreign;
      std::erase_if(fact.hosts, [&](const Sighting& one) { return !hosts.contains(one.host); });
      if (!for_every_node && fact.hosts.empty()) continue;
      run.facts.push_back(std::move(fact));
      used = true;
    }
  }
  if (!used)
    runs.front().facts.push_back({Topic::note, foreign_listing_note, listing.place.file, {listing.place.file}});
}

}  // namespace ringside
