// Reads the rounds of an MPI algorithm for the folded run. All members' sends of a round are collected, and FoldedFlows
// merges them into a few flows. Then members that send and receive the same flows in every round, to and from members
// that do so too, are merged as well: their clocks will always agree.

#include "execute/folded/folded_rounds.h"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

#include "core/cancel.h"
#include "execute/folded/sampling.h"
#include "libraries/mpi/costs.h"
#include "libraries/mpi/overheads.h"

namespace ringside {
namespace {

constexpr double max_folded_messages = 2e7;        // about ten seconds
constexpr double max_messages_in_round = 1 << 22;  // about 400 MB

class RoundsReader {
 public:
  RoundsReader(const Machine& machine, const std::vector<CollectivePlan>& plans, bool samples_sends, bool for_any_size)
      : machine_(machine), plans_(plans), samples_sends_(samples_sends), for_any_size_(for_any_size), costs_(machine) {
    for (const CollectivePlan& plan : plans) {
      for (int lane = 0; lane < plan.lanes; ++lane)
        folded.members.insert(folded.members.end(), plan.endpoints.begin(), plan.endpoints.end());
    }
    for (const EndpointId endpoint : folded.members) members_.push_back({colour_of_endpoint(machine, endpoint)});
    folded.link_histories.resize(machine.links.size());
  }

  /// Collects the sends of a later round, and gives the number of times that it repeats: 0 if all members are done.
  std::int64_t read(std::int64_t number) {
    throw_if_cancelled();
    std::int64_t repeat = 0;
    std::uint32_t at = 0;
    sends_.clear();
    batches_.clear();
    for (MessageSizes::Origin origin; origin.plan < plans_.size(); ++origin.plan) {
      const CollectivePlan& plan = plans_[origin.plan];
      Turn& turn = origin.turn;
      for (turn = {.number = number}; turn.lane < plan.lanes; ++turn.lane) {
        for (turn.member = 0; turn.member < std::ssize(plan.endpoints); ++turn.member, ++at) {
          if (members_[at].next_number <= number) read_step(origin, at);
          const std::int64_t left = members_[at].next_step - number;
          if (left > 0) repeat = repeat == 0 ? left : std::min(repeat, left);
        }
      }
    }
    work += static_cast<double>(sends_.size()) + static_cast<double>(members_.size()) / 2;
    return repeat;
  }

  /// Adds the round that was read last.
  void keep(FoldedRounds::Round round) {
    const auto traffic = [&](const auto& take) {
      for (const Batch& batch : batches_) take(batch.sent);
    };
    std::vector<std::uint32_t> classes;
    // In a sweep, near and far partners take turns on each link, and so the mean is the better guide.
    const bool by_latency = !round.sweep && sends_.size() <= members_.size();
    const FoldedFlows flows(machine_, costs_, traffic, &classes, by_latency);
    keep_flows(flows, classes, round);
    keep_posts(classes, round);
    ClassNumbers numbers;
    for (const FoldedFlows::Load& load : flows.loads()) {
      std::uint32_t& history = folded.link_histories[load.link];
      const FoldedRounds::LinkHistory longer{history, flows.kinds_of_links()[load.link]};
      const auto [number, is_new] = numbers.number_of(Signature().add(blend(longer.earlier, longer.link)));
      if (is_new) round.histories.push_back(longer);
      history = histories_ + number;
    }
    histories_ += next_place(round.histories);
    folded.rounds.push_back(std::move(round));
  }

  FoldedRounds folded;
  double work = 0;

 private:
  struct Member {
    Colour colour = 0;
    std::int64_t next_number = 0;  // before which it is known to be idle
    std::int64_t next_step = 0;    // the number at which its step ends; 0 once it is done
    std::int64_t last_arrival = -1;
    bool reduces = false;
  };
  /// Consecutive sends that are the same message, as those of one host's ranks often are.
  struct Batch {
    RoundMessage sent;
    std::uint32_t size = 0;
    double copies_of_each = 1;
    bool awaited = false;
  };

  void read_step(MessageSizes::Origin origin, std::uint32_t at) {
    const CollectivePlan& plan = plans_[origin.plan];
    Member& member = members_[at];
    step_.clear();
    const bool goes_on = plan.schedule(plan.call, origin.turn, step_);
    member.next_step = goes_on ? origin.turn.number + step_.repeat : 0;
    member.next_number = !goes_on ? INT64_MAX : step_.transfers.empty() ? member.next_step : 0;
    member.reduces = false;
    if (!goes_on) return;
    const auto is_send = [](const Transfer& transfer) { return transfer.direction != Direction::receive; };
    const std::int64_t sends = samples_sends_ ? std::ranges::count_if(step_.transfers, is_send) : 0;
    if (sends >= min_to_sample && sends != std::exchange(sampled_sends_, sends))
      samples_ = sample_rounds(sends, ends_followed);
    auto sample = samples_.begin();
    std::int64_t number = 0;
    double posting_seconds = 0;
    for (origin.transfer = 0; origin.transfer < step_.transfers.size(); ++origin.transfer) {
      const Transfer& transfer = step_.transfers[origin.transfer];
      member.reduces = member.reduces || transfer.add;
      if (!is_send(transfer)) continue;
      const bool blocking = transfer.direction == Direction::blocking_send;
      posting_seconds += send_overhead_seconds(machine_.messaging, transfer.bytes, blocking) *
                         overhead_factor(machine_, folded.members[at]);
      if (sends >= min_to_sample && sample->number != number++) continue;
      add_send(origin, at, posting_seconds, sends >= min_to_sample ? (sample++)->rounds : 1);
    }
  }

  void add_send(const MessageSizes::Origin& origin, std::uint32_t sender, double delay_seconds, double copies) {
    // Long enough for the links' rates to rule, and not latencies or overheads.
    constexpr double any_call_bytes = 0x1p40;
    const CollectivePlan& plan = plans_[origin.plan];
    const Transfer& transfer = step_.transfers[origin.transfer];
    Batch batch{{message_of(plan, origin.turn, transfer), 0, delay_seconds},
                folded.sizes.number_of(plan.call, transfer.bytes, origin),
                copies,
                transfer.direction == Direction::awaited_send};
    const auto parts = [](const Batch& one) {
      const Message& message = one.sent.message;
      return std::tie(message.destination, message.source, message.lane, one.size, one.sent.delay_seconds,
                      one.copies_of_each, one.awaited);
    };
    if (batches_.empty() || parts(batches_.back()) != parts(batch)) {
      if (for_any_size_) batch.sent.message.bytes = share_of_call(plan.call, transfer.bytes) * any_call_bytes;
      batches_.push_back(batch);
    }
    batches_.back().sent.copies += copies;
    append(sends_, {sender, sender - origin.turn.member + transfer.peer, next_place(batches_) - 1});
  }

  void keep_flows(const FoldedFlows& flows, const std::vector<std::uint32_t>& classes, FoldedRounds::Round& round) {
    round.links = flows.link_kinds();
    Flow flow;
    for (std::size_t at = 0; at < batches_.size(); ++at) {
      const RoundMessage& sent = batches_[at].sent;
      if (classes[at] == round.flows.size()) {
        costs_.describe(sent.message, flow);
        const std::uint32_t first = next_place(round.hops);
        append_merged_hops(machine_, flow.hops, flows.kinds_of_links(), round.hops);
        round.flows.push_back(
            {sent.message, batches_[at].size, 0, sent.delay_seconds, {first, next_place(round.hops)}});
      }
      round.flows[classes[at]].copies += sent.copies;
    }
  }

  void keep_posts(const std::vector<std::uint32_t>& classes, FoldedRounds::Round& round) {
    ClassNumbers numbers;
    std::tuple<std::uint32_t, Colour, bool> last{no_index, 0, false};
    std::uint32_t kind = 0;
    for (FoldedRounds::Post& post : sends_) {
      Member& receiver = members_[post.receiver];
      round.has_many_arrivals |= std::exchange(receiver.last_arrival, round.number) == round.number;
      if (const std::tuple now(post.kind, receiver.colour, receiver.reduces); now != std::exchange(last, now)) {
        const Batch& batch = batches_[post.kind];
        const Signature signature = Signature()
                                        .add(blend(receiver.colour, classes[post.kind]))
                                        .add_number(batch.copies_of_each)
                                        .add((batch.awaited ? 2 : 0) + (receiver.reduces ? 1 : 0));
        kind = numbers.number_of(signature).first;
        if (kind == round.kinds.size()) {
          round.kinds.push_back({classes[post.kind], batch.copies_of_each, folded.members[post.receiver], batch.awaited,
                                 receiver.reduces});
        }
      }
      post.kind = kind;
    }
    round.posts = sends_;
  }

  const Machine& machine_;
  const std::vector<CollectivePlan>& plans_;
  bool samples_sends_;
  bool for_any_size_;
  MpiCostModel costs_;
  std::vector<Member> members_;
  std::vector<Batch> batches_;
  std::vector<FoldedRounds::Post> sends_;  // whose kinds are at first places in batches_
  std::uint32_t histories_ = 1;
  std::int64_t sampled_sends_ = 0;
  std::vector<RoundSample> samples_;  // of so many sends
  Step step_;
};

AlikeClasses members_with_equal_clocks(const Machine& machine, const FoldedRounds& folded) {
  std::vector<Colour> initial;
  initial.reserve(folded.members.size());
  for (const EndpointId endpoint : folded.members) initial.push_back(colour_of_endpoint(machine, endpoint));
  std::vector<std::uint32_t> successors(initial.size());
  std::iota(successors.begin(), successors.end(), 0);
  for (const FoldedRounds::Round& round : folded.rounds) {
    for (const FoldedRounds::Post& post : round.posts) {
      if (successors[post.sender] == post.sender && overhead_factor(machine, folded.members[post.sender]) > 0)
        successors[post.sender] = post.receiver;
    }
    if (!round.posts.empty()) break;
  }
  return find_alike(std::move(initial), std::move(successors), [&](const auto& colours, auto& sums) {
    for (const FoldedRounds::Round& round : folded.rounds) {
      const Colour when = blend(round.number, 0);
      for (const FoldedRounds::Post& post : round.posts) {
        sums[post.sender] += blend(colours[post.receiver], when + post.kind);
        sums[post.receiver] += blend(colours[post.sender], ~when + post.kind);
      }
    }
  });
}

FoldedRounds with_one_member_of_each_class(const Machine& machine, FoldedRounds folded) {
  const AlikeClasses classes = members_with_equal_clocks(machine, folded);
  if (classes.examples.size() == folded.members.size()) return folded;
  for (FoldedRounds::Round& round : folded.rounds) {
    std::vector<FoldedRounds::Post> kept;
    for (const FoldedRounds::Post& post : round.posts) {
      if (classes.is_example(post.receiver))
        kept.push_back({classes.class_of[post.sender], classes.class_of[post.receiver], post.kind});
    }
    round.posts = std::move(kept);
  }
  std::vector<EndpointId> members;
  members.reserve(classes.examples.size());
  for (const std::uint32_t example : classes.examples) members.push_back(folded.members[example]);
  folded.members = std::move(members);
  return folded;
}

}  // namespace

std::optional<FoldedRounds> fold_rounds(const Machine& machine, const std::vector<CollectivePlan>& plans,
                                        const RoundSampling& sampling, bool for_any_size,
                                        const std::function<void(double)>& on_progress) {
  if (sampling.messages > max_folded_messages || sampling.max_in_round > max_messages_in_round) return std::nullopt;
  RoundsReader reader(machine, plans, sampling.samples_sends, for_any_size);
  auto sweep = sampling.sweeps.begin();
  const auto keep = [&](FoldedRounds::Round round) {
    reader.keep(std::move(round));
    if (on_progress) on_progress(std::min(1.0, reader.work / (1.5 * sampling.messages + 1)));
  };
  // The sampling looks at one member, and so it misses the rounds that only others tell apart.
  for (std::int64_t number = 0; reader.work <= 2 * max_folded_messages;) {
    if (sweep != sampling.sweeps.end() && sweep->first == number) {
      for (const RoundSample& sample : sample_rounds(sweep->count, ends_followed)) {
        reader.read(number + sample.number);
        keep({.number = number + sample.number, .times = sample.rounds, .sweep = *sweep});
      }
      number += sweep++->count;
      continue;
    }
    const std::int64_t repeat = reader.read(number);
    if (repeat == 0) return with_one_member_of_each_class(machine, std::move(reader.folded));
    keep({.number = number, .times = static_cast<double>(repeat)});
    number += repeat;
  }
  return std::nullopt;
}

}  // namespace ringside
