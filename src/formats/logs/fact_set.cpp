#include "formats/logs/fact_set.h"

#include <utility>

namespace ringside {

void FactSet::add(Topic topic, std::string_view subject, std::string_view value, const Place& place,
                  std::string_view host) {
  subject = subject.substr(0, longest_value);
  value = value.substr(0, longest_value);
  key_.assign(1, static_cast<char>(topic)).append(subject).append(1, '\n').append(value);
  auto found = fact_numbers_.find(key_);
  if (found != fact_numbers_.end()) {
    ++facts_[found->second].count;
  } else {
    int& count = per_topic_.at(static_cast<std::size_t>(topic));
    if (count == most_facts_per_topic) return;
    ++count;
    found = fact_numbers_.emplace(key_, facts_.size()).first;
    facts_.push_back({.topic = topic, .subject = std::string(subject), .value = std::string(value), .place = place});
    seen_on_.emplace_back();
  }
  if (!host.empty()) add_sighting(found->second, host.substr(0, longest_host), place.line);
}

void FactSet::add_sighting(std::size_t fact, std::string_view host, std::int64_t line) {
  if (sightings_ == most_sightings) return;
  if (host != last_host_) {
    if (host_numbers_.size() == most_hosts && !host_numbers_.contains(std::string(host))) return;
    last_host_ = host;
    last_host_number_ = host_numbers_.try_emplace(last_host_, host_numbers_.size()).first->second;
  }
  std::vector<bool>& seen = seen_on_[fact];
  if (seen.size() <= last_host_number_) seen.resize(last_host_number_ + 1);
  if (seen[last_host_number_]) return;
  seen[last_host_number_] = true;
  ++sightings_;
  facts_[fact].hosts.push_back({last_host_, line});
}

std::vector<Fact> FactSet::take() { return std::move(std::exchange(*this, {}).facts_); }

}  // namespace ringside
