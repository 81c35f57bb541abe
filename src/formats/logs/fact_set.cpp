#include "formats/logs/fact_set.h"

#include <utility>

#include "records/secrets.h"

namespace ringside {

void FactSet::add(Topic topic, std::string_view subject, std::string_view value, const Place& place,
                  std::string_view host) {
  subject = subject.substr(0, longest_value);
  value = value.substr(0, longest_value);
  // Reports quote these topics whole, so any secret is hidden first.
  std::string shown_subject;
  std::string shown_value;
  if (topic == Topic::warning || topic == Topic::continuation || topic == Topic::failure ||
      topic == Topic::environment) {
    subject = shown_subject = Secrets().hidden(std::string(subject));
    value = shown_value = Secrets().hidden(std::string(value));
  }
  std::vector<std::size_t>& known = by_topic_.at(static_cast<std::size_t>(topic));
  std::optional<std::size_t> number = find(topic, subject, value);
  if (number) {
    ++facts_[*number].count;
  } else {
    if (std::ssize(known) == most_facts_per_topic) return;
    number = facts_.size();
    known.push_back(*number);
    fact_numbers_.emplace(key_of(topic, subject, value), *number);
    facts_.push_back({.topic = topic, .subject = std::string(subject), .value = std::string(value), .place = place});
    seen_on_.emplace_back();
  }
  if (!host.empty()) add_sighting(*number, host.substr(0, longest_host), place.line);
}

const std::string& FactSet::key_of(Topic topic, std::string_view subject, std::string_view value) {
  return key_.assign(1, static_cast<char>(topic)).append(subject).append(1, '\n').append(value);
}

std::optional<std::size_t> FactSet::find(Topic topic, std::string_view subject, std::string_view value) {
  // The topics that fill a log have few facts, and comparing is quicker than hashing.
  constexpr std::size_t few = 8;
  if (const std::vector<std::size_t>& known = by_topic_.at(static_cast<std::size_t>(topic)); known.size() <= few) {
    for (const std::size_t number : known) {
      if (facts_[number].value == value && facts_[number].subject == subject) return number;
    }
    return std::nullopt;
  }
  const auto found = fact_numbers_.find(key_of(topic, subject, value));
  return found == fact_numbers_.end() ? std::nullopt : std::optional(found->second);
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
