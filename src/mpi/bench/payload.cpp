#include "mpi/bench/payload.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

namespace ringside::bench {
namespace {

// Data repeats after this many elements. It is a prime, so that a block in the wrong place differs from the right one.
constexpr std::size_t period_elements = 251;

template <typename Number>
void store_as(double value, std::byte* place) {
  const auto number = static_cast<Number>(value);
  std::memcpy(place, &number, sizeof number);
}

struct ElementType {
  std::size_t width;
  void (*store)(double, std::byte*);
};
// The values are small and not negative, so signed and unsigned types store them alike.
constexpr auto element_types = std::to_array<ElementType>({{1, store_as<std::int8_t>},
                                                           {1, store_as<std::int8_t>},
                                                           {4, store_as<std::int32_t>},
                                                           {4, store_as<std::int32_t>},
                                                           {8, store_as<std::int64_t>},
                                                           {8, store_as<std::int64_t>},
                                                           {4, store_as<float>},
                                                           {8, store_as<double>}});

template <typename Value>
std::vector<std::byte> one_period(Element element, Value value_at) {
  const ElementType& type = element_types.at(static_cast<std::size_t>(element));
  std::vector<std::byte> bytes(period_elements * type.width);
  for (std::size_t i = 0; i < period_elements; ++i) type.store(value_at(i), &bytes[i * type.width]);
  return bytes;
}

/// Makes room for a buffer that starts in the middle of a page. AMD's Zen 3 copies 15 times slower to a place that is 1
/// to 31 bytes further into its page than the source. Neighbours on the heap often lie so, and so do the start of a
/// page and the large blocks that MPI gets from malloc.
std::span<std::byte> place_in(std::vector<std::byte>& storage, std::size_t bytes) {
  constexpr std::size_t page = 4096;
  storage.resize(bytes + page);
  return std::span(storage).subspan((page / 2 - std::bit_cast<std::uintptr_t>(storage.data())) % page, bytes);
}

bool reduces(Collective collective) {
  using enum Collective;
  return collective == allreduce || collective == reduce || collective == reduce_scatter || collective == scan ||
         collective == exscan;
}

bool gathers(Collective collective) { return collective == Collective::gather || collective == Collective::gatherv; }
bool scatters(Collective collective) { return collective == Collective::scatter || collective == Collective::scatterv; }

}  // namespace

std::size_t width_of(Element element) { return element_types.at(static_cast<std::size_t>(element)).width; }

Payload::Payload(const Role& role, const Options& options) : role_(role), options_(options) {
  using enum Collective;
  const Collective collective = role.collective;
  const bool root = role.member == options.root;
  const bool exchanges = collective == alltoall || collective == alltoallv;
  const bool sends_blocks = exchanges || collective == reduce_scatter || (scatters(collective) && root);
  const bool gets_blocks =
      exchanges || collective == allgather || collective == allgatherv || (gathers(collective) && root);
  const std::size_t block_bytes = role.count * width_of(options.element);
  // Never empty: MPI refuses two null buffers as aliases of each other.
  input = place_in(input_storage_, std::max<std::size_t>(1, block_bytes * (sends_blocks ? role.members.size() : 1)));
  output = place_in(output_storage_, std::max<std::size_t>(1, block_bytes * (gets_blocks ? role.members.size() : 1)));
  const std::vector<std::byte> period = sent_by(role.member);
  for (std::size_t at = 0; at < input.size(); at += period.size()) {
    std::memcpy(&input[at], period.data(), std::min(period.size(), input.size() - at));
  }
}

void Payload::spoil_output() { std::fill(output.begin(), output.end(), std::byte{0xff}); }

// Whole numbers that are small enough for every order of reducing them to give the same result in every type.
double Payload::value(int member, std::size_t index) const {
  std::uint64_t mixed = (role_.members[member] * period_elements + index + 1) * 0x9e3779b97f4a7c15;
  mixed = ((mixed ^ (mixed >> 32)) * 0x9e3779b97f4a7c15) >> 40;
  if (!reduces(role_.collective) || options_.reduction == Reduction::min || options_.reduction == Reduction::max) {
    return static_cast<double>(mixed % 127);
  }
  // Where the result could overflow, the members take turns to contribute.
  const bool sum = options_.reduction == Reduction::sum;
  const std::size_t at_once = !sum ? 4 : width_of(options_.element) == 1 ? 40 : role_.members.size();
  const std::size_t turns = (role_.members.size() + at_once - 1) / at_once;
  if ((member + index) % turns != 0) return sum ? 0 : 1;
  return static_cast<double>(1 + mixed % 3);
}

std::vector<std::byte> Payload::sent_by(int member) const {
  return one_period(options_.element, [&](std::size_t index) { return value(member, index); });
}

std::vector<std::byte> Payload::reduced_over(int members) const {
  return one_period(options_.element, [&](std::size_t index) {
    double result = value(0, index);
    for (int member = 1; member < members; ++member) {
      const double next = value(member, index);
      const std::array results = {result + next, result * next, std::min(result, next), std::max(result, next)};
      result = results.at(static_cast<std::size_t>(options_.reduction));
    }
    return result;
  });
}

std::int64_t Payload::wrong_in(int block, const std::vector<std::byte>& period, int source_block) const {
  const std::size_t width = width_of(options_.element);
  std::int64_t wrong = 0;
  for (std::size_t done = 0; done < role_.count;) {
    const std::size_t phase = (source_block * role_.count + done) % period_elements;
    const std::size_t stretch = std::min(period_elements - phase, role_.count - done);
    const std::byte* const found = &output[(block * role_.count + done) * width];
    const std::byte* const expected = &period[phase * width];
    if (std::memcmp(found, expected, stretch * width) != 0) {
      for (std::size_t i = 0; i < stretch; ++i)
        wrong += std::memcmp(found + i * width, expected + i * width, width) != 0;
    }
    done += stretch;
  }
  return wrong;
}

std::int64_t Payload::count_wrong() const {
  const int size = static_cast<int>(role_.members.size());
  const int me = role_.member;
  const bool root = me == options_.root;
  const auto one_from_each = [&](int source_block) {
    std::int64_t wrong = 0;
    for (int member = 0; member < size; ++member) wrong += wrong_in(member, sent_by(member), source_block);
    return wrong;
  };
  using enum Collective;
  // clang-format off
  switch (role_.collective) {
    case allreduce: return wrong_in(0, reduced_over(size));
    case reduce: return root ? wrong_in(0, reduced_over(size)) : 0;
    case reduce_scatter: return wrong_in(0, reduced_over(size), me);
    case scan: return wrong_in(0, reduced_over(me + 1));
    case exscan: return me > 0 ? wrong_in(0, reduced_over(me)) : 0;
    case allgather: case allgatherv: return one_from_each(0);
    case gather: case gatherv: return root ? one_from_each(0) : 0;
    case alltoall: case alltoallv: return one_from_each(me);
    case scatter: case scatterv: return wrong_in(0, sent_by(options_.root), me);
    case broadcast: return root ? 0 : wrong_in(0, sent_by(options_.root));
    case sendrecv: return wrong_in(0, sent_by((me + size - 1) % size));
    case pingpong: return wrong_in(0, sent_by(1 - me));
    default: return 0;
  }
  // clang-format on
}

}  // namespace ringside::bench
