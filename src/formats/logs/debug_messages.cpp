// The messages of NCCL 2.3 to 2.30 that are evidence. A new one is a function and a row in the table at the end.

#include <array>
#include <utility>

#include "core/units.h"
#include "formats/logs/debug_lines.h"
#include "formats/logs/scan.h"

namespace ringside {
namespace {

struct NcclMessage {
  std::string_view words;
  std::string_view host;
  const Place& place;
  FactSet& facts;

  void add(Topic topic, std::string_view subject, std::string_view value) const {
    if (!value.empty()) facts.add(topic, subject, value, place, host);
  }
  std::string_view after(std::string_view mark) const { return trim(scan::after(words, mark)); }
  std::string_view word_after(std::string_view mark) const { return scan::word_after(words, mark); }
  bool has(std::string_view part) const { return scan::has(words, part); }
};

void read_connection(const NcclMessage& message, std::string_view via) {
  if (via.starts_with("P2P")) {
    message.add(Topic::transport, "", via.starts_with("P2P/MNNVL") ? "MNNVL" : "P2P");
  } else if (via.starts_with("SHM") || via.starts_with("direct shared")) {
    message.add(Topic::transport, "", "SHM");
  } else if (via.starts_with("NET/") || via.starts_with("COLLNET/")) {
    const std::size_t end = via.find('/', via.find('/') + 1);
    if (end == std::string_view::npos) return;
    message.add(Topic::transport, "", via.substr(0, end));
    message.add(Topic::nic_used, "", scan::leading_digits(via.substr(end + 1)));
    // A line that a terminal folded may end inside "GDRDMA", and must not count as one without it.
    const std::string_view tail = via.substr(via.rfind('/'));
    if (tail != "/GDRDMA" && std::string_view("/GDRDMA").starts_with(tail)) return;
    message.add(Topic::gpudirect, message.has("send]") ? "send" : "receive",
                scan::has(via.substr(end), "GDRDMA") ? "on" : "off");
  }
}

void read_channel(const NcclMessage& message) {
  if (const std::string_view via = message.after("via "); !via.empty()) return read_connection(message, via);
  // A ring's order: "Channel 03/12 : 0 1 2".
  if (message.has("->") || !message.words.starts_with("Channel")) return;
  const std::string_view total = scan::leading_digits(scan::after(scan::before(message.words, ":"), "/"));
  if (const std::optional<std::int64_t> rings = to_integer(total))
    message.add(Topic::channels, "rings", std::to_string(*rings));
}

void read_channel_counts(const NcclMessage& message) {
  for (const std::string_view part : split(message.words, ',')) {
    const std::vector<std::string_view> words = split_blanks(part);
    if (words.size() == 3 && words[2] == "channels" && words[1] != "collnet")
      message.add(Topic::channels, words[1], words[0]);
  }
}

void read_devices(const NcclMessage& message) {
  const std::string_view network = trim(scan::before(message.after("NET/"), ":"));
  std::vector<std::string> devices;
  for (const std::string_view word : split_blanks(scan::before(message.after("Using"), ";"))) {
    const std::string_view device = scan::after(word, "]");
    // A socket's address differs from host to host; its interface does not.
    if (!device.empty()) devices.emplace_back(network == "Socket" ? scan::before(device, ":") : device);
  }
  message.add(Topic::nics, network, join(devices, " "));
  if (devices.empty() && network == "IB") message.add(Topic::no_rdma, "", "NET/IB lists no device");
}

void read_network(const NcclMessage& message) {
  if (message.has(": Using [") || message.has(": Using ;")) {
    read_devices(message);
  } else if (message.has("No device found")) {
    message.add(Topic::no_rdma, "", message.words);
  } else if (message.has("GPU Direct RDMA Disabled")) {
    message.add(Topic::gdr_disabled, "", message.after(": "));
  } else if (message.has("speed=")) {
    const std::string_view name =
        message.has(" name=") ? message.word_after(" name=") : scan::before(message.word_after("] "), ":");
    message.add(Topic::nic_speed, name, scan::leading_digits(message.after("speed=")));
  } else if (message.has("Loaded net plugin")) {
    message.add(Topic::plugin, "", message.after("Loaded net plugin"));
  } else if (message.has(" aws-ofi-nccl ")) {
    message.add(Topic::plugin, "", text("aws-ofi-nccl {}", message.word_after(" aws-ofi-nccl ")));
  } else if (message.has("Selected Provider is") || message.has("Selected provider is")) {
    const std::string_view provider = message.word_after("rovider is");
    message.add(Topic::provider, "", provider.substr(0, provider.find_first_of(";,")));
  }
}

void read_graph(const NcclMessage& message) {
  constexpr std::array<std::string_view, 7> patterns = {"", "tree", "tree", "tree", "ring", "nvls", "collnet"};
  const auto field = [&](std::string_view name) { return scan::before(message.word_after(name), ","); };
  const std::int64_t pattern = to_integer(field("Pattern ")).value_or(0);
  const std::string_view rates = field(message.has(" bw ") ? " bw " : " speed ");
  const std::optional<double> inside = to_number(scan::before(rates, "/"));
  const std::optional<double> between = to_number(scan::after(rates, "/"));
  if (pattern < 1 || pattern >= std::ssize(patterns) || !inside || !between) return;
  message.add(Topic::graph, patterns.at(pattern),
              text("{} x {:g}/{:g} GB/s {}", field("nChannels "), *inside, *between, field(" type ")));
}

/// A training job prints a tuning line for each call, so the commonest names are spared find_collective's work.
std::optional<Collective> tuned_collective(std::string_view name) {
  using enum Collective;
  constexpr auto names = std::to_array<std::pair<std::string_view, Collective>>({{"AllReduce", allreduce},
                                                                                 {"AllGather", allgather},
                                                                                 {"ReduceScatter", reduce_scatter},
                                                                                 {"Broadcast", broadcast},
                                                                                 {"Reduce", reduce}});
  for (const auto& [known, collective] : names) {
    if (name == known) return collective;
  }
  return find_collective(name);
}

void read_tuning(const NcclMessage& message) {
  const std::string_view front = trim(scan::before(message.words, "Bytes -> "));
  const std::string_view bytes = scan::last_word(front);
  if (!scan::all_digits(bytes)) return;
  std::string subject(bytes);
  if (front != bytes) {
    const std::optional<Collective> collective = tuned_collective(scan::before(scan::first_word(front), ":"));
    if (!collective) return;
    subject = std::string(name_of(*collective)).append(" ").append(bytes);
  }
  if (std::string_view rest = message.after("Bytes -> "); scan::take_word(rest) == "Algo") {
    std::string choice = nccl_algorithm_name(scan::take_word(rest));
    scan::take_word(rest);
    message.add(Topic::tuning, subject, choice.append(" ").append(nccl_protocol_name(scan::take_word(rest))));
  } else if (message.has("[Symmetric]")) {
    message.add(Topic::tuning, subject, text("symmetric {}", message.word_after("Kernel ")));
  } else if (message.has("[Copy Engine]") || message.has("[Hierarchical CE]")) {
    message.add(Topic::tuning, subject, "copy_engine");
  }
}

void read_override(const NcclMessage& message) {
  std::string_view rest = message.words;
  const std::string_view name = scan::take_word(rest);
  if (!scan::skip(rest, " set by environment to") && !scan::skip(rest, " set to")) return;
  rest = trim(rest);
  if (rest.ends_with('.')) rest.remove_suffix(1);
  message.add(Topic::environment, name, rest);
}

void read_communicator(const NcclMessage& message) {
  if (message.has("nNodes ")) {
    message.add(Topic::ranks, "", message.word_after(" nRanks "));
    message.add(Topic::nodes, "", message.word_after(" nNodes "));
  } else if (message.has(" - Init ")) {
    message.add(Topic::ranks, "", message.word_after(" nranks "));
  }
}

void read_library_version(const NcclMessage& message) {
  std::string_view version = message.after("version");
  scan::skip(version, ":");
  message.add(Topic::library_version, "", scan::leading_version(trim(version)));
}

/// "Bootstrap : Using eth0:192.0.2.1<0>".
void read_bootstrap(const NcclMessage& message) {
  std::string_view device = message.word_after("Using ");
  if (device.starts_with('[')) device = scan::after(device, "]");
  message.add(Topic::address, scan::before(device, ":"), scan::before(scan::after(device, ":"), "<"));
}

/// Some versions print as information what is a warning in others, or explains a later failure.
void read_as_warning(const NcclMessage& message) { message.add(Topic::warning, remark_subject, message.words); }

void read_numbered(const NcclMessage& message) {
  if (message.has("Bytes -> ")) return read_tuning(message);
  if (message.has("coll channels")) read_channel_counts(message);
}

using Message = const NcclMessage&;
struct MessageKind {
  std::string_view start;
  void (*read)(Message);
};

constexpr auto message_kinds = std::to_array<MessageKind>({
    {"Channel ", read_channel},
    {"Ring ", read_channel},
    {"CollNet ", read_channel},
    {"NET/", read_network},
    {"Pattern ", read_graph},
    {"NCCL_", read_override},
    {"RCCL_", read_override},
    {"HSA_", read_override},
    {"comm ", read_communicator},
    {"ncclComm", read_communicator},
    {"[Rank ", read_communicator},
    {"NCCL version", read_library_version},
    {"RCCL version", read_library_version},
    {"Bootstrap", read_bootstrap},
    {"Could not find a path for pattern", read_as_warning},
    {"ncclMaxSharedMem", read_as_warning},
    {"Using network ", [](Message m) { m.add(Topic::network, "", m.after("Using network ")); }},
    {"cudaDriverVersion ", [](Message m) { m.add(Topic::driver_version, "", m.word_after(" ")); }},
    {"GPU Direct RDMA Disabled", [](Message m) { m.add(Topic::gdr_disabled, "", m.words); }},
    {"Failed to open libibverbs", [](Message m) { m.add(Topic::no_rdma, "", m.words); }},
    {"NVLS multicast support is available", [](Message m) { m.add(Topic::nvls, "", "available"); }},
    {"NVLS multicast support is not", [](Message m) { m.add(Topic::nvls, "", "not available"); }},
    {"Connected NVLS", [](Message m) { m.add(Topic::nvls, "", "connected"); }},
    {"NVLS comm ", [](Message m) { m.add(Topic::nvls, "", "connected"); }},
    {"Setting affinity for GPU", [](Message m) { m.add(Topic::affinity, "", m.word_after(" to ")); }},
    {"ncclTopoGetCpuAffinity: Affinity",
     [](Message m) { m.add(Topic::affinity, "", scan::before(m.word_after(" is "), ".")); }},
});

}  // namespace

std::string nccl_algorithm_name(std::string_view word) {
  constexpr std::array<std::string_view, 7> ids = {"tree",      "ring", "collnet_direct", "collnet_chain", "nvls",
                                                   "nvls_tree", "pat"};
  const std::int64_t id = to_integer(word).value_or(-1);
  if (id >= 0 && id < std::ssize(ids)) return std::string(ids.at(id));
  return equal_ignoring_case(word, "NVLSTree") ? "nvls_tree" : lower(word);
}

std::string nccl_protocol_name(std::string_view word) {
  constexpr std::array<std::string_view, 3> ids = {"LL", "LL128", "Simple"};
  for (std::size_t id = 0; id < ids.size(); ++id) {
    if (equal_ignoring_case(word, ids.at(id)) || (word.size() == 1 && word[0] == "012"[id]))
      return std::string(ids.at(id));
  }
  return std::string(word);
}

void read_nccl_message(std::string_view message, std::string_view host, const Place& place, FactSet& facts) {
  if (message.empty()) return;
  constexpr std::size_t longest_message = 64 << 10;  // NCCL's own end at 1 KiB
  const NcclMessage parts{message.substr(0, longest_message), host, place, facts};
  for (const MessageKind& kind : message_kinds) {
    if (message.front() == kind.start.front() && message.starts_with(kind.start)) return kind.read(parts);
  }
  constexpr std::size_t longest_lead = 64;
  if (is_digit(message.front())) return read_numbered(parts);
  if (scan::has(message.substr(0, longest_lead), "Bytes -> ")) read_tuning(parts);
}

}  // namespace ringside
