// PyTorch's flight recorder keeps a ring of each rank's last calls, and writes it as a pickle or as JSON.
#include <algorithm>
#include <limits>
#include <map>
#include <tuple>
#include <utility>

#include "core/units.h"
#include "formats/logs/scan.h"
#include "formats/training/plain_data.h"
#include "formats/training/training_files.h"

namespace ringside {
namespace {

constexpr std::size_t longest_dumped_name = 200;
constexpr std::int64_t most_calls = std::numeric_limits<std::uint32_t>::max();

std::string dumped_name(std::string_view words) { return std::string(words.substr(0, longest_dumped_name)); }

/// Unless the file's name says "rank", its last number, since a prefix may hold a host's name.
int rank_in_file_name(const std::string& file) {
  if (const std::optional<int> rank = rank_named_in(file)) return *rank;
  const std::string_view name = scan::without_compression_suffix(scan::file_name(file));
  const std::size_t end = name.find_last_of("0123456789") + 1;
  const std::size_t first = end == 0 ? 0 : name.find_last_not_of("0123456789", end - 1) + 1;
  if (const std::optional<int> rank = scan::to_rank(name.substr(first, end - first))) return *rank;
  throw InputError({file}, "a dump's rank is only in its file's name; expected one such as nccl_trace_rank_3");
}

/// The innermost frame that is not PyTorch's own.
std::string source_in(PlainData::Value frames) {
  for (const PlainData::Value frame : frames) {
    const std::string_view file = frame["filename"].words();
    if (!file.ends_with(".py") || scan::has(file, "/torch/")) continue;
    return text("{}:{} in {}", dumped_name(file), frame["line"].count(std::numeric_limits<int>::max()),
                dumped_name(frame["name"].words()));
  }
  return "";
}

std::uint64_t elements_in(PlainData::Value shapes) {
  constexpr double most_elements = 1e18;
  double sum = 0;
  for (const PlainData::Value shape : shapes) {
    double product = 1;
    for (const PlainData::Value length : shape) product = std::clamp(product * length.number(), 0.0, most_elements);
    sum = std::min(sum + product, most_elements);
  }
  return static_cast<std::uint64_t>(sum);
}

class DumpBuilder {
 public:
  explicit DumpBuilder(RankDump& dump) : dump_(dump) {}

  void read(PlainData::Value top) {
    if (!top["pg_config"].is_list() && !top["entries"].is_list()) throw InputError("it has no entries and no groups");
    top["pg_config"].for_each_pair([&](std::string_view name, PlainData::Value config) {
      const RankList members = rank_list_in(config["ranks"].words());
      dump_.job_ranks = std::max(dump_.job_ranks, members.highest() + 1);
      // Gloo lists one group without a name, and only its size means anything.
      if (!name.empty()) dump_.groups[group_named(name, config["desc"].words())].members = members;
    });
    top["pg_status"].for_each_pair([&](std::string_view id, PlainData::Value status) {
      last_completed_[to_integer(id).value_or(-1)] = status["last_completed_collective"].count(most_calls, -1);
    });
    std::vector<PlainData::Value> entries;  // of the calls
    for (const PlainData::Value entry : top["entries"]) {
      if (add_call(entry)) entries.push_back(entry);
    }
    dump_.calls.shrink_to_fit();
    if (entries.empty()) return;
    const auto unfinished = std::find_if(dump_.calls.begin(), dump_.calls.end(),
                                         [](const auto& call) { return call.state != RankDump::State::completed; });
    if (unfinished != dump_.calls.end())
      dump_.source_of_unfinished = source_in(entries[unfinished - dump_.calls.begin()]["frames"]);
    dump_.source_of_last = source_in(entries.back()["frames"]);
    dump_.last_nanoseconds = entries.back()["time_created_ns"].count(std::int64_t{1} << 62);
  }

 private:
  struct Entry {
    std::string_view group;
    std::string_view description;
    std::int64_t local_group = -1;  // the key of its status
    std::string_view name;
    std::string_view type;
    std::uint64_t elements = 0;
    std::uint32_t sequence = 0;
    std::uint32_t p2p_sequence = 0;
    std::string_view state;
    bool retired = false;
  };

  static Entry fields_of(PlainData::Value entry) {
    Entry fields;
    entry.for_each_pair([&](std::string_view key, PlainData::Value value) {
      if (key == "process_group") {
        fields.group = value.front().words();
        fields.description = value.back().words();
      }
      if (key == "pg_id") fields.local_group = value.count(most_calls, -1);
      if (key == "profiling_name") fields.name = value.words();
      if (key == "input_dtypes") fields.type = value.front().words();
      if (key == "input_sizes") fields.elements = elements_in(value);
      if (key == "collective_seq_id" || key == "seq_id") fields.sequence = value.count(most_calls);
      if (key == "p2p_seq_id") fields.p2p_sequence = value.count(most_calls);
      if (key == "state") fields.state = value.words();
      if (key == "retired") fields.retired = value.number() != 0;
    });
    if (fields.group.empty() || fields.name.empty())
      throw InputError("an entry names no process group or no operation; dumps are read from PyTorch 2.3 on");
    return fields;
  }

  int group_named(std::string_view name, std::string_view description) {
    const auto [found, fresh] = groups_.try_emplace(name, static_cast<int>(dump_.groups.size()));
    if (fresh) dump_.groups.push_back({dumped_name(name), dumped_name(description), {}});
    return found->second;
  }

  std::uint16_t kind_of(const Entry& entry) {
    const auto [found, fresh] = kinds_.try_emplace({entry.group, entry.name, entry.type}, dump_.kinds.size());
    if (!fresh) return found->second;
    if (dump_.kinds.size() == std::numeric_limits<std::uint16_t>::max())
      throw InputError("it has more than the limit of 65,535 kinds of call");
    const std::string_view peer = scan::after(entry.name, scan::has(entry.name, "->") ? "->" : "<-");
    dump_.kinds.push_back({group_named(entry.group, entry.description), operation_named(entry.name),
                           dumped_name(entry.type), scan::to_rank(peer).value_or(-1),
                           entry.name == "nccl:all_gather" || entry.name == "nccl:reduce_scatter",
                           last_completed_.try_emplace(entry.local_group, -1).first->second});
    return found->second;
  }

  /// The entry that ends a batch of sends and receives carries their state.
  bool end_batch(const Entry& entry, RankDump::State state) {
    const int group = group_named(entry.group, entry.description);
    const std::size_t first = std::exchange(first_unbatched_, dump_.calls.size());
    std::size_t at = dump_.calls.size();
    for (; at > first; --at) {
      RankDump::Call& call = dump_.calls[at - 1];
      const RankDump::CallKind& kind = dump_.kinds[call.kind];
      if (kind.group != group || kind.operation.role == OperationName::Role::collective ||
          call.state == RankDump::State::completed)
        break;
      call.state = state;
      call.sequence = entry.p2p_sequence;
    }
    return at < dump_.calls.size();
  }

  bool add_call(PlainData::Value value) {
    using enum RankDump::State;
    const Entry entry = fields_of(value);
    dump_.gloo = entry.name.starts_with("gloo:");
    // Gloo only retires what it has finished. NCCL also retires what timed out.
    RankDump::State state = entry.state == "started" ? started : scheduled;
    if (entry.state == "completed" || (dump_.gloo && entry.retired)) state = completed;
    if (entry.name.ends_with(":coalesced") && end_batch(entry, state)) return false;
    const std::uint16_t kind = kind_of(entry);
    const bool collective = dump_.kinds[kind].operation.role == OperationName::Role::collective;
    dump_.calls.push_back({entry.elements, collective ? entry.sequence : entry.p2p_sequence, kind, state});
    return true;
  }

  RankDump& dump_;
  std::map<std::string_view, int> groups_;
  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, std::uint16_t> kinds_;
  std::map<std::int64_t, std::int64_t> last_completed_;
  std::size_t first_unbatched_ = 0;
};

}  // namespace

RankDump damaged_dump(const std::string& file, std::string damage) {
  return {.file = file, .rank = rank_in_file_name(file), .damage = std::move(damage)};
}

RankDump read_flight_recorder(Input& input, bool pickled) {
  RankDump dump = damaged_dump(input.name(), "");
  try {
    at_place({input.name()}, [&] {
      if (pickled) {
        const std::string bytes = read_whole(input);
        PlainData data;
        return DumpBuilder(dump).read(parse_pickle({bytes.data(), bytes.size() - json_padding}, data));
      }
      bool first = true;
      for_each_json_object(input, [&](PlainData::Value top) {
        if (!std::exchange(first, false)) throw InputError("it holds several dumps; expected one file for each");
        DumpBuilder(dump).read(top);
      });
    });
  } catch (const InputError& error) {
    return damaged_dump(input.name(), error.what());
  }
  for (const ProcessGroup& group : dump.groups) {
    if (group.name == ProcessGroup::default_name && group.members.size() > 0 && dump.rank > group.members.highest())
      throw InputError({dump.file}, text("its name gives rank {}, but the job has {}", dump.rank,
                                         counted(group.members.size(), "rank")));
  }
  return dump;
}

}  // namespace ringside
