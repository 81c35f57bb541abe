#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "schedules/schedule.h"

namespace ringside {

/// Making and checking a list take time with the square of this.
constexpr int max_listed_members = 4096;

struct ListedMessage {
  std::uint32_t step = 0;
  int from = 0;
  int to = 0;
  bool add = false;
  std::uint32_t first = 0;  // of its chunks, in ListedSchedule::carried
  std::uint32_t count = 0;
  std::int64_t line = 0;
};

/// A schedule that lists all its messages, as a file does. The data is cut into equal chunks. Where members have blocks
/// of their own, those are consecutive chunks in the order of the members; in an alltoall, in the order of the sources
/// and then of the destinations. The root is member 0.
struct ListedSchedule {
  Collective collective = Collective::allreduce;
  int members = 0;
  std::uint32_t chunks = 0;
  int lanes = 1;                        // each runs all the steps, on its share of every chunk
  std::vector<ListedMessage> messages;  // in the order of their steps
  std::vector<std::uint32_t> carried;
  std::string file;

  std::span<const std::uint32_t> chunks_of(const ListedMessage& message) const {
    return std::span(carried).subspan(message.first, message.count);
  }
};

/// The number of blocks into which the collective's data falls, each of which must be whole chunks. 0 for a collective
/// that can't be listed.
std::int64_t blocks_in(Collective collective, int members);

/// Runs the schedule on symbolic data. Throws an InputError, with the line where there is one, unless every member ends
/// with the collective's result.
void check_schedule(const ListedSchedule& listed);

/// For calls of its collective on its number of members.
Schedule schedule_from(std::shared_ptr<const ListedSchedule> listed);

}  // namespace ringside
