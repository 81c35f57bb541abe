#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace ringside {

/// Gives the communicators in the ranks' journals one numbering, in which the world is 0.
class RecordedCommunicators {
 public:
  /// Takes each rank's communicators in the order in which it made them, and one rank after the other.
  void add(int rank, const std::vector<std::int64_t>& members);
  /// Notes a use, such as a send, whose matching depends on the communicator. A blocking collective's doesn't.
  void note_matching(int rank, std::uint32_t local) { shared_[by_rank_[rank][local]].matches = true; }
  /// Notes a non-blocking collective, which ranks may start before or after another communicator's collectives.
  void note_background(int rank, std::uint32_t local) { shared_[by_rank_[rank][local]].overlaps = true; }
  /// Copies of the world become the world where no message can then meet another's receive.
  void merge_copies_of_world();

  std::uint32_t number(int rank, std::uint32_t local) const { return shared_[by_rank_[rank][local]].number; }
  /// "0-3 8".
  const std::string& members(std::uint32_t number) const { return shared_[number].members; }

 private:
  struct Shared {
    std::uint32_t number = 0;
    std::string members;
    bool matches = false;
    bool overlaps = false;
  };
  /// The communicators with one list of members. Each member makes them in the same order.
  struct Alike {
    std::vector<std::uint32_t> numbers;
    int last_rank = -1;
    std::size_t made_by_last_rank = 0;
  };

  std::vector<Shared> shared_;
  std::map<std::string, Alike> by_members_;
  std::vector<std::vector<std::uint32_t>> by_rank_;
};

}  // namespace ringside
