// Adds up an algorithm's folded rounds as though a barrier followed each. A round lasts as long as its slowest message:
// the overheads at both ends, the latency, and the longer of its bytes at its own top rate and all the bytes on the
// busiest link of its route.

#include "execute/predict/estimate.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "execute/predict/pattern.h"
#include "execute/predict/predictor.h"
#include "libraries/mpi/costs.h"
#include "libraries/mpi/overheads.h"

namespace ringside {

class Estimate::Formula {
 public:
  Formula(const Machine& machine, FoldedRounds folded) : sizes(std::move(folded.sizes)) {
    MpiCostModel costs(machine);
    ClassNumbers numbers;
    const double overhead = send_overhead_seconds(machine.messaging, 0, false);
    for (FoldedRounds::Round& round : folded.rounds) {
      Term& term = terms_.emplace_back(Term{.times = round.times, .links = round.links, .hops = round.hops});
      for (const FoldedRounds::MergedFlow& merged : round.flows) {
        Flow flow;
        costs.describe(merged.example, flow);
        Signature signature = Signature().add(merged.size);
        for (const Hop& hop : flow.hops) signature.add(class_of(machine, hop.link)->first);
        const auto [number, is_new] = numbers.number_of(signature);
        if (is_new) examples_.push_back({merged.example, merged.size});
        term.sends.push_back({number, merged.copies, overhead > 0 ? merged.delay_seconds / overhead : 0, merged.hops});
        messages += merged.copies * round.times;
      }
      std::vector<double> arrivals(folded.members.size());
      for (const FoldedRounds::Post& post : round.posts) {
        const FoldedRounds::Kind& kind = round.kinds[post.kind];
        Send& send = term.sends[kind.flow];
        send.reduced = send.reduced || kind.reduced;
        if (overhead_factor(machine, kind.receiver) > 0)
          term.arrivals = std::max(term.arrivals, arrivals[post.receiver] += kind.copies);
      }
    }
  }

  double seconds(const Machine& machine, const std::vector<double>& bytes, CostModel& costs) const {
    const std::vector<Costs> alone = costs_of_examples(machine, bytes, costs);
    double total = machine.messaging.call_overhead_seconds;
    std::vector<double> busy;
    for (const Term& term : terms_) {
      busy.assign(term.links.size(), 0);
      for (const Send& send : term.sends) {
        for (const Hop& hop : items_in(term.hops, send.hops))
          busy[hop.link] += alone[send.example].bytes * hop.share * send.copies;
      }
      for (std::size_t at = 0; at < busy.size(); ++at) {
        const Link& link = machine.links[term.links[at].example];
        busy[at] = link.fatpipe ? 0 : busy[at] / (link.bytes_per_second * term.links[at].count);
      }
      double longest = 0;
      for (const Send& send : term.sends) {
        const Costs& one = alone[send.example];
        double shared = 0;
        for (const Hop& hop : items_in(term.hops, send.hops)) shared = std::max(shared, busy[hop.link]);
        const double handling = one.receiving_seconds + (send.reduced ? one.adding_seconds : 0);
        const double posted = send.overheads * one.sending_seconds;
        const double sent = std::max(posted + one.moving_seconds, std::min(posted, one.sending_seconds) + shared);
        longest = std::max({longest, sent + one.latency_seconds + handling, posted + term.arrivals * handling});
      }
      total += longest * term.times;
    }
    return total;
  }

  MessageSizes sizes;
  double messages = 0;

 private:
  struct Example {
    Message message;
    std::uint32_t size = 0;
  };
  struct Costs {
    double bytes;
    double latency_seconds;
    double moving_seconds;
    double sending_seconds;
    double receiving_seconds;
    double adding_seconds;
  };
  struct Send {
    std::uint32_t example = 0;
    double copies = 0;
    double overheads = 0;  // of sending, that pass before it starts
    MessageGraph::Range hops;
    bool reduced = false;
  };
  struct Term {
    double times = 0;
    double arrivals = 0;  // at most, at one rank
    std::vector<FoldedFlows::LinkKind> links;
    std::vector<Hop> hops;
    std::vector<Send> sends;
  };

  std::vector<Costs> costs_of_examples(const Machine& machine, const std::vector<double>& bytes,
                                       CostModel& costs) const {
    std::vector<Costs> result;
    result.reserve(examples_.size());
    for (auto [message, size] : examples_) {
      message.bytes = bytes[size];
      Flow flow;
      costs.describe(message, flow);
      result.push_back(
          {flow.bytes, flow.latency_seconds, flow_alone(machine, flow).moving_seconds,
           send_overhead_seconds(machine.messaging, message.bytes, false),
           receive_overhead_seconds(machine.messaging, message.bytes) * overhead_factor(machine, message.destination),
           reduction_seconds(machine, message.destination, message.bytes)});
    }
    return result;
  }

  std::vector<Example> examples_;  // one of each size over each sequence of classes of links
  std::vector<Term> terms_;        // one for each round
};

std::optional<Estimate> Estimate::of(const Machine& machine, const PredictRequest& request) {
  if (machine.nccl || machine.from_simgrid || !machine.healthy()) return std::nullopt;
  const Groups groups = make_groups(machine, request.grouping);
  const std::unique_ptr<Predictor> predictor = mpi_predictor({machine, request, groups});
  Estimate estimate;
  estimate.links_ = machine.links.size();
  estimate.share_ = request.collective == Collective::pingpong ? 0.5 : 1;
  MpiCostModel costs(machine);
  std::map<std::uint64_t, std::shared_ptr<const Formula>> formulas;
  for (const std::uint64_t total_bytes : request.sizes) {
    std::vector<Choice>& choices = estimate.choices_[total_bytes];
    for (const std::vector<CollectivePlan>& plans : predictor->candidates(request.algorithm, total_bytes)) {
      const auto [entry, is_new] = formulas.try_emplace(pattern_digest(plans));
      if (is_new) {
        std::optional<FoldedRounds> folded = fold_rounds(machine, plans, choose_sampling(machine, plans), true);
        if (folded) entry->second = std::make_shared<const Formula>(machine, std::move(*folded));
      }
      if (entry->second) choices.push_back({entry->second, entry->second->sizes.bytes_in(plans)});
    }
    if (choices.empty()) return std::nullopt;
    const auto seconds_of = [&](const Choice& choice) { return choice.formula->seconds(machine, choice.bytes, costs); };
    estimate.messages_ += std::ranges::min_element(choices, {}, seconds_of)->formula->messages;
  }
  return estimate;
}

double Estimate::seconds(const Machine& machine, std::uint64_t total_bytes, CostModel& costs) const {
  double fastest = std::numeric_limits<double>::infinity();
  for (const Choice& choice : choices_.at(total_bytes))
    fastest = std::min(fastest, choice.formula->seconds(machine, choice.bytes, costs));
  return fastest * share_;
}

}  // namespace ringside
