#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "execute/folded/signature.h"
#include "libraries/plan.h"

namespace ringside {

/// A message's bytes for each byte of its call, rounded so as to be the same at every size of the call.
inline float share_of_call(const Call& call, double bytes) {
  return static_cast<float>(bytes / std::max(1.0, call.bytes()));
}

/// Numbers the different sizes among some plans' messages. It notes where each first occurs, and so can read them from
/// the same schedules at another size of the call.
class MessageSizes {
 public:
  struct Origin {
    std::size_t plan = 0;
    Turn turn;
    std::size_t transfer = 0;
  };

  std::uint32_t number_of(const Call& call, double bytes, const Origin& origin) {
    if (bytes == last_bytes_) return last_number_;
    const auto [number, is_new] = numbers_.number_of(Signature().add_number(share_of_call(call, bytes)));
    if (is_new) origins_.push_back(origin);
    last_bytes_ = bytes;
    return last_number_ = number;
  }

  /// By number.
  std::vector<double> bytes_in(const std::vector<CollectivePlan>& plans) const {
    std::vector<double> bytes;
    bytes.reserve(origins_.size());
    Step step;
    for (const Origin& origin : origins_) {
      step.clear();
      plans[origin.plan].schedule(plans[origin.plan].call, origin.turn, step);
      bytes.push_back(step.transfers.at(origin.transfer).bytes);
    }
    return bytes;
  }

 private:
  ClassNumbers numbers_;
  std::vector<Origin> origins_;
  double last_bytes_ = -1;
  std::uint32_t last_number_ = 0;
};

}  // namespace ringside
