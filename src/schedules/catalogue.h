#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "schedules/group_shape.h"
#include "schedules/schedule.h"

namespace ringside {

class Round;

/// How an algorithm numbers the members: as the group does, or by position, and then in what kind of box.
enum class Numbering : std::uint8_t { by_rank, by_node, by_dimension, by_switch_port };

struct Algorithm {
  std::string_view name;
  std::string_view aliases;       // separated by spaces
  std::uint32_t collectives = 0;  // a bit for each
  /// Null for via-world, which is no schedule of the group's but another collective altogether.
  void (*rounds)(Round& round) = nullptr;
  Numbering numbering = Numbering::by_rank;
  std::string (*why_unavailable)(const GroupShape& shape) = nullptr;  // the reason, or nothing if it can run
  int (*lanes)(Collective collective, const GroupShape& shape) = nullptr;

  bool does(Collective collective) const { return (collectives >> static_cast<unsigned>(collective) & 1U) != 0; }
};

/// In order of preference between equals.
std::span<const Algorithm> all_algorithms();

/// By name or alias, whatever the letter case and separators; null if there is none.
const Algorithm* find_algorithm(std::string_view name);
/// Throws an InputError that names the choices, if there is no such algorithm for this collective.
const Algorithm& algorithm_for(Collective collective, std::string_view name);

/// Empty if the algorithm can run on such a group.
std::string why_unavailable(const Algorithm& algorithm, const GroupShape& shape);
int lanes_of(const Algorithm& algorithm, Collective collective, const GroupShape& shape);
/// Whether peer number `members`, the reducing switch, has steps to run.
bool uses_switch(const Algorithm& algorithm, const GroupShape& shape);

/// For any call of a collective that the algorithm does, on a group on which it is available.
Schedule schedule_of(const Algorithm& algorithm, std::shared_ptr<const GroupShape> shape);

}  // namespace ringside
