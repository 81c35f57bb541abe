#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "mpi/bench/options.h"

namespace ringside::bench {

std::size_t width_of(Element element);

/// One rank's part in a collective.
struct Role {
  Collective collective = Collective::barrier;
  std::span<const int> members;  // as ranks of the world
  int member = 0;
  std::size_t count = 0;  // elements in one block
};

/// One rank's buffers for one call, and what the output must hold afterwards.
class Payload {
 public:
  Payload(const Role& role, const Options& options);
  Payload(const Payload&) = delete;
  Payload& operator=(const Payload&) = delete;

  /// Overwrites the output with values that no rank sends.
  void spoil_output();
  std::int64_t count_wrong() const;

  std::span<std::byte> input;
  std::span<std::byte> output;

 private:
  /// One period of a member's input, or of the reduction over the first members.
  std::vector<std::byte> sent_by(int member) const;
  std::vector<std::byte> reduced_over(int members) const;
  double value(int member, std::size_t index) const;
  /// Compares a block of the output with a block of the endless repetition of `period`.
  std::int64_t wrong_in(int block, const std::vector<std::byte>& period, int source_block = 0) const;

  Role role_;
  const Options& options_;
  std::vector<std::byte> input_storage_;
  std::vector<std::byte> output_storage_;
};

}  // namespace ringside::bench
