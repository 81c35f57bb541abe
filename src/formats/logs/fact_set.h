#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "records/fact.h"

namespace ringside {

/// Gathers facts without repeats, in memory that doesn't grow with the length of the log.
class FactSet {
 public:
  /// Further distinct facts of a topic, and further hosts, are ignored.
  static constexpr int most_facts_per_topic = 1024;
  static constexpr std::size_t most_sightings = 1'000'000;
  static constexpr std::size_t most_hosts = 100'000;
  static constexpr std::size_t longest_value = 1000;
  static constexpr std::size_t longest_host = 100;

  void add(Topic topic, std::string_view subject, std::string_view value, const Place& place,
           std::string_view host = "");
  bool has(Topic topic) const { return !by_topic_.at(static_cast<std::size_t>(topic)).empty(); }
  /// Gives the facts and starts afresh.
  std::vector<Fact> take();

 private:
  const std::string& key_of(Topic topic, std::string_view subject, std::string_view value);
  std::optional<std::size_t> find(Topic topic, std::string_view subject, std::string_view value);
  void add_sighting(std::size_t fact, std::string_view host, std::int64_t line);

  std::vector<Fact> facts_;
  std::vector<std::vector<bool>> seen_on_;  // per fact, by host number
  std::unordered_map<std::string, std::size_t> fact_numbers_;
  std::unordered_map<std::string, std::size_t> host_numbers_;
  std::array<std::vector<std::size_t>, topic_count> by_topic_;
  std::size_t sightings_ = 0;
  std::string key_;  // reused, so that a repeat allocates nothing
  std::string last_host_;
  std::size_t last_host_number_ = 0;
};

}  // namespace ringside
