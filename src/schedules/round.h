#pragma once

#include <cstdint>
#include <optional>

#include "schedules/group_shape.h"
#include "schedules/schedule.h"

namespace ringside {

constexpr int modulo(std::int64_t number, int size) { return static_cast<int>((number % size + size) % size); }

/// Evenly spaced members that run a phase together, numbered from 0. Where there is a root, it is number 0.
struct Team {
  int size = 1;
  int me = 0;
  int first = 0;
  int stride = 1;
  int direction = 1;  // -1 numbers the team the other way round
  bool takes_part = true;

  /// The team along one dimension of a box, in which neighbours are `stride` members apart.
  static Team along(int member, int size, int stride, int direction = 1) {
    const int place = member / stride % size;
    return {size, modulo(place * direction, size), member - place * stride, stride, direction};
  }
  int member(std::int64_t index) const { return first + modulo(index * direction, size) * stride; }
  Team only_if(bool condition) const { return {size, me, first, stride, direction, takes_part && condition}; }
};

/// Some of the data.
struct Piece {
  Blocks blocks;
  double block_bytes = 0;

  double bytes() const { return static_cast<double>(blocks.count) * block_bytes; }
  /// Of `parts` equal parts, `count` from number `index` on.
  Piece part(std::int64_t index, int parts, int count = 1) const {
    const std::int64_t each = blocks.count / parts;
    return {{blocks.first + modulo(index, parts) * each, count * each}, block_bytes};
  }
};

/// A phase is written once, as it spreads data. Played backwards it collects: a broadcast becomes a reduce,
/// a scatter a gather, and an allgather a reduce_scatter.
enum class Way : std::uint8_t { spread, collect, reduce };

/// The step that a schedule was asked for. An algorithm goes through its phases in order, and the phase in which
/// the step falls fills it in. A phase has the same number of rounds for every member, so that what is sent at
/// one step number is received at the same number.
class Round {
 public:
  Round(const Call& asked, double total_bytes, const GroupShape& group, const Turn& turn, Step& step)
      : collective(asked.collective),
        shape(group),
        me(turn.member),
        lane(turn.lane),
        total_bytes_(total_bytes),
        number_(turn.number),
        step_(step) {}

  const Collective collective;
  const GroupShape& shape;
  const int me;
  const int lane;

  Team everyone() const { return {shape.members, me}; }
  /// All the data, cut into equal blocks.
  Piece data(std::int64_t blocks) const { return {{0, blocks}, total_bytes_ / static_cast<double>(blocks)}; }

  /// Opens the next phase. True if the step falls in it, and this member takes part.
  bool begin(std::int64_t rounds, const Team& team, Way way = Way::spread);
  /// The step's round within the phase, counted the way in which the phase spreads.
  std::int64_t index() const { return index_; }
  /// If the step falls in these rounds, its place among them. A phase that decides by this alone gets its
  /// Step::repeat set to the rounds that remain until any answer changes.
  std::optional<std::int64_t> within(std::int64_t first, std::int64_t count);

  // Peers are numbered within the phase's team.
  void send(std::int64_t peer, const Piece& piece) {
    step_.transfers.push_back({Direction::awaited_send, team_.member(peer), piece.bytes(), false, piece.blocks});
  }
  void receive(std::int64_t peer, const Piece& piece, bool add = false) {
    step_.transfers.push_back({Direction::receive, team_.member(peer), 0, add, piece.blocks});
  }
  /// A send while the phase spreads, and otherwise a receive.
  void give(std::int64_t peer, const Piece& piece) {
    way_ == Way::spread ? send(peer, piece) : receive(peer, piece, way_ == Way::reduce);
  }
  void take(std::int64_t peer, const Piece& piece) { way_ == Way::spread ? receive(peer, piece) : send(peer, piece); }

  /// False once the step's number lies past every phase.
  bool found() const { return found_; }

 private:
  double total_bytes_;
  std::int64_t number_;
  Step& step_;
  bool found_ = false;
  Team team_;
  Way way_ = Way::spread;
  std::int64_t index_ = 0;
  std::int64_t alike_ = 0;  // rounds from this one on that may yet be the same
};

}  // namespace ringside
