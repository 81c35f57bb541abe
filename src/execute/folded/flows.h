#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "libraries/cost_model.h"

namespace ringside {

/// A message of a round, in which all start together.
struct RoundMessage {
  Message message;
  double copies = 1;         // messages that this one is a sample of
  double delay_seconds = 0;  // of its start within the round
};

/// Gives every message of a round to its argument, in the same order at every call.
using RoundTraffic = std::function<void(const std::function<void(const RoundMessage&)>&)>;

/// Links count as alike if their loads are this close, and the solver works to the same precision.
constexpr double load_resolution = 0.002;

/// `count` links like `example` as one, so that each carries the mean of their flows.
Link merged_link(const Machine& machine, LinkId example, double count);
/// Appends the hops over the merged links that `kinds` gives for the machine's.
void append_merged_hops(const Machine& machine, std::span<const Hop> hops, const std::vector<std::uint32_t>& kinds,
                        std::vector<Hop>& merged);

/// A round's messages as a few flows with many copies. Links of one class, speed and load become one link, and messages
/// that cross like links become one flow.
class FoldedFlows {
 public:
  /// Appends the class of each message to `classes`, if that is given. `by_latency` also keeps apart the links whose
  /// messages come from nearer or farther, which matters where each link has only a few.
  FoldedFlows(const Machine& machine, CostModel& cost_model, const RoundTraffic& traffic,
              std::vector<std::uint32_t>* classes = nullptr, bool by_latency = false);

  struct Timing {
    std::vector<double> seconds;  // by class, from the message's own start
    double last_seconds = 0;      // from the start of the round
    RoundMessage last;            // a message that ends then
    LinkId busiest = 0;           // the link that needs the longest for its bytes
    double busiest_seconds = 0;
    double messages = 0;
  };
  /// Runs the flows through the engine, with messages `scale` times as long as those that were folded.
  Timing time(CostModel& cost_model, double scale = 1) const;

  struct Load {
    LinkId link = 0;
    double bytes = 0;
    double byte_seconds = 0;  // times their delay, which tells links that are busy early from those that are busy late
    double capped_seconds = 0;  // that its flows would take at their own greatest rates
    double byte_latency_seconds = 0;
    LinkId link_class = 0;  // the first link of its class, or itself on a platform
  };
  /// Of the links in use, by the messages that were folded.
  const std::vector<Load>& loads() const { return loads_; }

  struct LinkKind {
    LinkId example = 0;
    double count = 0;
  };
  const std::vector<LinkKind>& link_kinds() const { return link_kinds_; }
  /// By link, for those in use.
  const std::vector<std::uint32_t>& kinds_of_links() const { return kind_of_link_; }

 private:
  void merge_links(const Machine& machine, CostModel& cost_model, const RoundTraffic& traffic,
                   std::vector<RoundMessage>* by_class, bool by_latency);
  bool keeps_classes_whole() const;

  std::vector<Load> loads_;
  std::vector<std::uint32_t> kind_of_link_;
  std::vector<LinkKind> link_kinds_;
  std::vector<Link> links_;  // one of each kind
  std::vector<RoundMessage> flows_;
};

}  // namespace ringside
