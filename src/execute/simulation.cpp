// The event loop. It resumes every task that is ready, lets the engine advance to the next event, and wakes the tasks
// that waited for it.
//
// A message goes through four steps. Its send and its receive are posted, and the matcher pairs them. Its flow starts
// once both are posted or, for an eager message, at once. When the flow ends the sender is free. The message arrives
// after any further delivery time, and the receiver then pays its overhead and reduces the data.

#include "execute/simulation.h"

#include <algorithm>
#include <cmath>

#include "libraries/mpi/overheads.h"

namespace ringside {
namespace {

bool delivery_is_free(const Machine& machine) {
  const BySize& overhead = machine.messaging.receive_overhead_seconds;
  return overhead.pieces.empty() && overhead.lowest == 0 && overhead.lowest_per_byte == 0 &&
         std::all_of(machine.hosts.begin(), machine.hosts.end(),
                     [](const Host& host) { return std::isinf(host.add_bytes_per_second); });
}

}  // namespace

Simulation::Simulation(const Machine& machine, double tolerance, double size_tolerance)
    : machine_(machine),
      network_(machine.links, {tolerance, machine.messaging.event_window_seconds, size_tolerance}),
      processors_(machine.hosts.size()),
      delivery_is_free_(delivery_is_free(machine)) {}

void Simulation::add(Task& task) {
  task.id_ = static_cast<std::uint32_t>(tasks_.size());
  tasks_.push_back(&task);
  ready_.push_back(&task);
  if (task.endpoint < processors_.size()) ++processors_[task.endpoint].tasks;
}

void Simulation::run(const std::function<void()>& on_progress, const std::function<void()>& on_idle) {
  constexpr std::size_t ends_per_report = 1024;
  constexpr std::size_t ends_like_a_round = 4;
  for (std::size_t unreported = 0;;) {
    resume_ready_tasks(on_progress);
    const std::span<const Token> ended = network_.advance();
    if (ended.empty()) return;
    unreported += ends_like_a_round + ended.size();
    handle(ended);
    if (network_.outstanding() == 0 && on_idle) on_idle();
    if (unreported < ends_per_report || !on_progress) continue;
    unreported = 0;
    on_progress();
  }
}

// With thousands of ranks, the time of these two loops goes on cache misses, and so they fetch ahead.

void Simulation::resume_ready_tasks(const std::function<void()>& on_progress) {
  // In an alltoall, all messages start before the first ends.
  constexpr std::uint64_t starts_per_report = 1 << 14;
  std::uint64_t next_report = message_count_ + starts_per_report;
  constexpr std::size_t look_ahead = 4;
  constexpr std::size_t task_bytes = 512;
  while (resumed_ < ready_.size()) {
    if (resumed_ + look_ahead < ready_.size()) {
      const char* task = reinterpret_cast<const char*>(ready_[resumed_ + look_ahead]);
      for (std::size_t at = 0; at < task_bytes; at += 64) __builtin_prefetch(task + at);
    }
    if (resumed_ + look_ahead / 2 < ready_.size()) ready_[resumed_ + look_ahead / 2]->prefetch();
    ready_[resumed_++]->resume();
    if (message_count_ < next_report || !on_progress) continue;
    next_report = message_count_ + starts_per_report;
    on_progress();
  }
  ready_.clear();
  resumed_ = 0;
}

void Simulation::handle(std::span<const Token> ended) {
  constexpr std::size_t look_ahead = 6;
  const auto is_message = [](Token token) { return (token & 1) != 0; };
  for (std::size_t at = 0; at < ended.size(); ++at) {
    if (at + 2 * look_ahead < ended.size() && is_message(ended[at + 2 * look_ahead])) {
      __builtin_prefetch(&messages_[ended[at + 2 * look_ahead] >> 1]);
    }
    if (at + look_ahead < ended.size() && is_message(ended[at + look_ahead])) {
      const InTransit& coming = messages_[ended[at + look_ahead] >> 1];
      for (const Side& side : {coming.sender, coming.receiver}) {
        if (!side.awaited) continue;
        __builtin_prefetch(&tasks_[side.task]->transfer_seconds);
        __builtin_prefetch(&tasks_[side.task]->under_way_since_);
      }
    }
    if (is_message(ended[at])) {
      arrive(static_cast<std::uint32_t>(ended[at] >> 1));
    } else {
      wake(*tasks_[ended[at] >> 1]);
    }
  }
}

void Simulation::wake(Task& task) {
  if (--task.awaited_ == 0) ready_.push_back(&task);
}

void Simulation::sleep(Task& task, double seconds) {
  if (seconds <= 0) return;
  hold(task);
  network_.set_timer(seconds, Token{task.id_} << 1);
}

void Simulation::compute(Task& task, double flops) {
  if (flops <= 0) return;
  const Host& host = machine_.hosts[task.endpoint];
  Processor& processor = processors_[task.endpoint];
  const double seconds = flops / host.flops_per_second * host.slowdown;
  if (processor.tasks <= host.cores) {
    sleep(task, seconds);
    return;
  }
  // The cores are a link that carries seconds of work, of which one task can use one per second.
  if (processor.cores == no_index) processor.cores = network_.add_link(host.cores);
  const Hop hop{processor.cores};
  Flow flow{.hops = {&hop, 1}, .bytes = seconds};
  if (host.cores > 1) flow.max_bytes_per_second = 1;
  hold(task);
  network_.start(flow, Token{task.id_} << 1);
}

void Simulation::stream(Task& task, const Flow& flow, std::uint64_t messages) {
  message_count_ += messages;
  hold(task);
  network_.start(flow, Token{task.id_} << 1);
}

void Simulation::pay_overhead(Task& task, double seconds) {
  if (seconds <= 0) return;
  seconds *= overhead_factor(machine_, task.endpoint);
  task.overhead_seconds += seconds;
  sleep(task, seconds);
}

void Simulation::pay_send_overhead(Task& task, double bytes, bool blocking) {
  pay_overhead(task, send_overhead_seconds(task.costs->messaging, bytes, blocking));
}

Request Simulation::send(Task& task, const Envelope& envelope, const Message& message, bool until_arrival) {
  const std::uint32_t receive = matcher_.match_send(envelope, messages_.next_index());
  const std::uint32_t id = receive != no_index ? receive : messages_.add({.line = task.line});
  InTransit& transit = messages_[id];
  if (transit.bytes > 0 && message.bytes > transit.bytes) {
    note_truncation({&task, task.line, message.bytes, tasks_[transit.receiver.task], transit.line, transit.bytes});
  }
  const Messaging& model = task.costs->messaging;
  const bool detached = !until_arrival && is_buffered(model, message.bytes);
  transit.sender = {.task = task.id_, .finished = detached};
  transit.costs = task.costs;
  transit.bytes = message.bytes;
  transit.source = task.endpoint;
  transit.destination = message.destination;
  transit.lane = message.lane;
  if (receive != no_index || is_eager(model, message.bytes)) start_transfer(id);
  return {detached ? no_index : id, 1};
}

Request Simulation::receive(Task& task, const Envelope& envelope, bool add, double buffer_bytes) {
  const std::uint32_t send = matcher_.match_receive(envelope, messages_.next_index());
  const std::uint32_t id = send != no_index ? send : messages_.add({.bytes = buffer_bytes, .line = task.line});
  InTransit& transit = messages_[id];
  if (buffer_bytes > 0 && transit.bytes > buffer_bytes) {
    note_truncation({tasks_[transit.sender.task], transit.line, transit.bytes, &task, task.line, buffer_bytes});
  }
  transit.receiver = {.task = task.id_};
  transit.add = add && task.costs->charges_reduction;
  if (send != no_index && !transit.started) start_transfer(id);
  return {id, 0};
}

[[gnu::cold]] void Simulation::note_truncation(const Truncation& truncation) {
  if (truncation_count_++ == 0) first_truncation_ = truncation;
}

/// The sender waits for its own interval, and for its turn at each NIC.
[[gnu::noinline]] void Simulation::delay_next_send(Task& sender, const Flow& flow) {
  has_send_delays_ = true;
  sender.next_send_time = std::max(sender.next_send_time, now() + flow.interval_seconds);
  if (flow.nic_gap_seconds <= 0) return;
  for (const Hop& hop : flow.hops) {
    if (class_of(machine_, hop.link)->role == LinkClass::Role::nic)
      sender.next_send_time = std::max(sender.next_send_time, occupy_nic(hop.link, flow.nic_gap_seconds));
  }
}

double Simulation::occupy_nic(LinkId link, double seconds) {
  nic_free_times_.resize(machine_.links.size());
  return nic_free_times_[link] = std::max(nic_free_times_[link], now()) + seconds;
}

void Simulation::start_transfer(std::uint32_t message) {
  InTransit& transit = messages_[message];
  transit.started = true;
  ++message_count_;
  if (transit.receiver.awaited) __builtin_prefetch(&tasks_[transit.receiver.task]->awaited_under_way_);
  Flow flow;
  transit.costs->describe({transit.source, transit.destination, transit.lane, transit.bytes}, flow);
  transit.delivery_seconds = flow.delivery_seconds;
  if (flow.interval_seconds + flow.nic_gap_seconds > 0) delay_next_send(*tasks_[transit.sender.task], flow);
  ++transfers_;
  if (on_transfer) on_transfer(flow);
  network_.start(flow, Token{message} << 1 | 1);
  note_under_way(transit.sender);
  note_under_way(transit.receiver);
}

inline void Simulation::note_under_way(const Side& side) {
  if (!side.awaited) return;
  Task& task = *tasks_[side.task];
  if (task.awaited_under_way_++ == 0) task.under_way_since_ = now();
}

void Simulation::abandon(Request send) {
  if (send.message == no_index) return;
  messages_[send.message].sender.finished = true;
  release_if_finished(send.message);
}

bool Simulation::is_complete(Request request) const {
  return request.message == no_index || messages_[request.message].arrived;
}

void Simulation::await(Task& task, Request request) {
  if (request.message == no_index) return;
  InTransit& transit = messages_[request.message];
  Side& side = request.is_send != 0 ? transit.sender : transit.receiver;
  if (transit.arrived) {
    if (request.is_send == 0 && !delivery_is_free_) take_delivery(task, transit);
    side.finished = true;
    release_if_finished(request.message);
  } else {
    hold(task);
    side.awaited = true;
    if (transit.started) note_under_way(side);
  }
}

inline void Simulation::arrive(std::uint32_t message) {
  InTransit& transit = messages_[message];
  end_wait(transit, transit.sender);
  if (transit.delivery_seconds > 0) {
    network_.set_timer(std::exchange(transit.delivery_seconds, 0), Token{message} << 1 | 1);
    return;
  }
  transit.arrived = true;
  --transfers_;
  end_wait(transit, transit.receiver);
  release_if_finished(message);
}

inline void Simulation::end_wait(InTransit& message, Side& side) {
  if (!side.awaited || side.finished) return;
  Task& task = *tasks_[side.task];
  if (--task.awaited_under_way_ == 0) task.transfer_seconds += now() - task.under_way_since_;
  if (&side == &message.receiver && !delivery_is_free_) take_delivery(task, message);
  side.finished = true;
  wake(task);
}

/// A task handles its messages one after the other, while the rest are still arriving.
void Simulation::take_delivery(Task& task, const InTransit& message) {
  const double overhead =
      receive_overhead_seconds(task.costs->messaging, message.bytes) * overhead_factor(machine_, task.endpoint);
  const double adding = message.add ? reduction_seconds(machine_, task.endpoint, message.bytes) : 0;
  if (overhead + adding <= 0) return;
  task.overhead_seconds += overhead;
  task.add_seconds += adding;
  task.busy_until_ = std::max(task.busy_until_, now()) + (overhead + adding);
  sleep(task, task.busy_until_ - now());
}

inline void Simulation::release_if_finished(std::uint32_t message) {
  if (messages_[message].sender.finished && messages_[message].receiver.finished) messages_.release(message);
}

std::vector<Simulation::Unmatched> Simulation::unmatched() const {
  std::vector<Unmatched> result;
  for (const Matcher::Unmatched& posting : matcher_.unmatched()) {
    const InTransit& transit = messages_[posting.posting];
    const Side& side = posting.is_send ? transit.sender : transit.receiver;
    result.push_back({posting.envelope, tasks_[side.task], transit.line, transit.bytes, posting.is_send, side.awaited});
  }
  return result;
}

std::vector<LinkUse> Simulation::link_use() const {
  std::vector<LinkUse> use = network_.link_use();
  for (std::size_t link = 0; link < skipped_use_.size(); ++link) use[link].bytes += skipped_use_[link].bytes;
  return use;
}

void Simulation::repeat_since(const Totals& then, std::uint64_t rounds) {
  const auto times = static_cast<double>(rounds);
  const std::vector<LinkUse> use = link_use();
  skipped_use_.resize(use.size());
  for (std::size_t link = 0; link < use.size(); ++link)
    skipped_use_[link].bytes += times * (use[link].bytes - then.links[link].bytes);
  network_.skip(times * (now() - then.seconds));
  message_count_ += rounds * (message_count_ - then.messages);
  truncation_count_ += rounds * (truncation_count_ - then.truncations);
}

void Simulation::describe(Request request, StateWords& words) const {
  if (request.message == no_index) return add_words(words, no_index);
  const InTransit& transit = messages_[request.message];
  const Side& side = request.is_send != 0 ? transit.sender : transit.receiver;
  add_words(words, request.is_send, transit.bytes, transit.add, transit.arrived, side.awaited, side.finished);
}

void Simulation::describe_postings(StateWords& words) const {
  std::vector<Matcher::Unmatched> postings = matcher_.unmatched();
  std::ranges::stable_sort(postings, {}, &Matcher::Unmatched::envelope);
  for (const auto& [envelope, message, is_send] : postings) {
    add_words(words, envelope.context, envelope.source, envelope.destination, envelope.tag);
    describe({message, is_send ? 1U : 0U}, words);
  }
}

}  // namespace ringside
