#pragma once

#include <bit>
#include <cstdint>
#include <utility>

#include "core/flat_map.h"

namespace ringside {

/// A 64-bit digest of what makes two things alike. Things with equal digests are taken to be alike.
class Signature {
 public:
  Signature& add(std::uint64_t value) {
    // SplitMix64's finaliser.
    std::uint64_t bits = (bits_ ^ value) + 0x9E3779B97F4A7C15;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
    bits_ = bits ^ (bits >> 31);
    return *this;
  }
  /// Numbers that differ only by rounding are nearly always alike.
  Signature& add_number(double value) { return add(std::bit_cast<std::uint32_t>(static_cast<float>(value))); }
  /// For a set: the order of its elements doesn't count.
  void add_unordered(const Signature& element) { bits_ += element.bits_; }

  std::uint64_t bits() const { return bits_; }
  bool operator==(const Signature&) const = default;

 private:
  std::uint64_t bits_ = 0;
};

/// Makes a signature of many values in a third of the time, for loops over millions of things. Numbers must be equal to
/// be alike.
class Digest {
 public:
  void add(std::uint64_t value) { bits_ = std::rotl((bits_ ^ value) * 0x9E3779B97F4A7C15, 29); }
  void add(double value) { add(std::rotl(std::bit_cast<std::uint64_t>(value), 32)); }
  Signature signature() const { return Signature().add(bits_); }

 private:
  std::uint64_t bits_ = 1;
};

/// Numbers the classes of like things, from 0 in the order of their first appearance.
class ClassNumbers {
 public:
  /// The number, and whether the class is new.
  std::pair<std::uint32_t, bool> number_of(Signature signature) {
    const auto [slot, is_new] = numbers_.insert(signature.add(1));  // an empty digest would mark a free slot
    if (is_new) slot->value = count_++;
    return {slot->value, is_new};
  }

 private:
  FlatMap<Signature, std::uint32_t> numbers_;
  std::uint32_t count_ = 0;
};

}  // namespace ringside
