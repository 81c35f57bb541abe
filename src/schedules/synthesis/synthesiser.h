#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "schedules/listed_schedule.h"
#include "schedules/round.h"
#include "schedules/synthesis/flooding.h"

namespace ringside {

constexpr std::string_view synthesised_name = "synthesised";

/// What synthesis needs to know about a group. Members are its positions.
struct GroupGraph {
  NeighbourGraph neighbours;
  double round_seconds = 0;         // what a round costs besides moving its bytes
  double add_seconds_per_byte = 0;  // of the slowest member
};

/// Makes a group's schedules when they are first needed. It may be used from several threads.
class Synthesiser {
 public:
  struct Result {
    GroupGraph graph;
    std::shared_ptr<const std::vector<Flooding>> floodings;
    int adding_lanes = 1;

    const Flooding& fastest_for(double total_bytes) const;
  };

  explicit Synthesiser(std::function<GroupGraph()> describe) : describe_(std::move(describe)) {}

  const Result& result() const;

 private:
  std::function<GroupGraph()> describe_;
  mutable std::mutex mutex_;
  mutable std::atomic<bool> done_ = false;
  mutable Result result_;
};

// The algorithm, as catalogue.cpp lists it. Its transfers say how many blocks they carry, but not which.
void synthesised_rounds(Round& round);
std::string why_no_synthesis(const GroupShape& shape);
int synthesised_lanes(Collective collective, const GroupShape& shape);

/// The schedule that it runs at one size, with every chunk named.
ListedSchedule list_synthesised(Collective collective, const GroupShape& shape, double total_bytes);

}  // namespace ringside
