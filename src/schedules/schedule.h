#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "core/append.h"
#include "core/collective.h"

namespace ringside {

/// A collective as one member calls it.
struct Call {
  Collective collective = Collective::allreduce;
  int members = 1;
  int root = 0;
  /// Elements, as MPI counts them: in one member's block where there is a block per member, else in the vector.
  std::uint64_t count = 0;
  std::uint32_t element_bytes = 1;
  /// Where blocks differ in size: the elements that this member has for each member. Otherwise empty.
  std::span<const std::uint64_t> counts;

  double bytes() const { return static_cast<double>(count) * element_bytes; }
  double bytes_for(int member) const {
    return counts.empty() ? bytes() : static_cast<double>(counts[member]) * element_bytes;
  }
};

/// The data that a transfer carries, for proving a schedule right; timing ignores it. A schedule cuts the whole of
/// the data into equal blocks, in any order that suits it. Numbers past the last block wrap around.
struct Blocks {
  std::int64_t first = 0;
  std::int64_t count = 0;
  std::int64_t stride = 1;  // from the start of one run of consecutive blocks to the start of the next
  std::int32_t run = 1;
  bool relayed = false;  // the sender passes on the message that it last received, not its own sum

  std::int64_t operator[](std::int64_t index) const { return first + index / run * stride + index % run; }
};

/// A small send completes at once, as in MPI. An awaited one completes on arrival, whatever its size, and so a
/// sender's later messages queue behind it instead of sharing its links.
enum class Direction : std::uint8_t { send, blocking_send, awaited_send, receive };

/// Sends and receives between two members on one lane match in the order of their posting.
struct Transfer {
  Direction direction = Direction::send;
  int peer = 0;      // numbers from Call::members upwards are switches
  double bytes = 0;  // only the sender's figure counts
  bool add = false;  // the receiver adds the data to its own
  Blocks blocks;
};

/// Transfers to post in order and then wait for.
struct Step {
  std::vector<Transfer> transfers;
  /// The step is done this many times in a row, and stands for that many step numbers.
  std::int64_t repeat = 1;
  /// Each transfer is waited for only after the one before it, which matters where receiving has an overhead.
  bool in_order = false;

  void send(int peer, double bytes, Blocks blocks = {}) {
    append(transfers, {Direction::send, peer, bytes, false, blocks});
  }
  void blocking_send(int peer, double bytes, Blocks blocks = {}) {
    append(transfers, {Direction::blocking_send, peer, bytes, false, blocks});
  }
  void receive(int peer, Blocks blocks = {}) { append(transfers, {Direction::receive, peer, 0, false, blocks}); }
  void receive_and_add(int peer, Blocks blocks = {}) { append(transfers, {Direction::receive, peer, 0, true, blocks}); }
  void clear() {
    transfers.clear();
    repeat = 1;
    in_order = false;
  }
};

/// Whose step, and which. Lanes are independent sequences of steps that a member runs side by side.
struct Turn {
  int member = 0;
  int lane = 0;
  std::int64_t number = 0;
};

/// An algorithm as a pure function. It fills in the step, which arrives cleared and may stay empty, or returns
/// false once the member has no more steps on that lane.
using Schedule = std::function<bool(const Call&, const Turn&, Step&)>;

}  // namespace ringside
