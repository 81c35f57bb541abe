// Takes the events that matter from the JSON of PyTorch's profiler, as the parser meets them.
#include "formats/training/kineto_events.h"

#include <array>
#include <limits>
#include <unordered_map>

#include "core/units.h"
#include "formats/logs/scan.h"
#include "formats/training/json_events.h"
#include "formats/training/training_files.h"

namespace ringside {
namespace {

using EventKind = RankTrace::Kind;

/// A double resolves only a quarter of a microsecond at Unix time, so the digits are read apart.
std::optional<std::int64_t> nanoseconds_in(std::string_view microseconds) {
  constexpr std::int64_t most = 2'500'000'000'000'000;  // the year 2049
  const std::string_view whole = scan::leading_digits(microseconds);
  std::string_view rest = microseconds.substr(whole.size());
  const std::string_view fraction = scan::skip(rest, ".") ? scan::leading_digits(rest) : std::string_view();
  if (fraction.size() != rest.size()) {
    const double value = to_number(microseconds).value_or(-1);
    return value >= 0 && value <= most ? std::optional(static_cast<std::int64_t>(value * 1e3)) : std::nullopt;
  }
  if (whole.empty() || whole.size() > 16) return std::nullopt;
  std::int64_t value = 0;
  for (const char digit : whole) value = 10 * value + (digit - '0');
  if (value > most) return std::nullopt;
  for (std::size_t place = 0; place < 3; ++place)
    value = 10 * value + (place < fraction.size() ? fraction[place] - '0' : 0);
  return value;
}

/// PyTorch's names, and C's.
int bytes_of_type(std::string_view type) {
  const std::string name = lower(type);
  const auto has = [&](std::string_view part) { return scan::has(name, part); };
  if (has("float8") || has("char") || has("byte") || has("bool")) return 1;
  if (has("16") || has("half") || has("short")) return 2;
  if (has("complexdouble") || has("complex<double")) return 16;
  if (has("double") || has("long") || has("complex")) return 8;
  return has("float") || has("int") ? 4 : 0;
}

/// A stream or a thread may be given as a number, as "stream 7" or by any name.
std::int32_t id_in(std::string_view word) {
  const std::string_view digits = scan::last_word(word);
  const std::optional<std::int64_t> number = to_integer(digits);
  return static_cast<std::int32_t>((number ? *number : std::hash<std::string_view>()(word)) & 0x7fffffff);
}

std::uint64_t bounded_bytes(double bytes) { return static_cast<std::uint64_t>(std::clamp(bytes, 0.0, 1e15)); }

/// DeepEP's and NVSHMEM's kernels, and those on symmetric memory, wait for other ranks too.
bool is_foreign_communication(std::string_view name) {
  return scan::has_any(name, {"ep::internode", "ep::intranode", "deep_ep::", "nvshmem", "multimem_all",
                              "shot_all_reduce", "cross_device_reduce", "userbuffers"});
}

class KinetoHandler {
 public:
  explicit KinetoHandler(KinetoPiece& piece) : piece_(piece), trace_(piece.trace) {}

  void open(bool /*is_object*/) {
    keys_[++depth_] = {};
    if (depth_ == 3 && in_events_) event_ = {};
    if (depth_ == 3 && keys_[1] == "deviceProperties") ++trace_.gpus_on_host;
    if (depth_ == 4 && !in_events_ && keys_[2] == "pg_config") trace_.groups.emplace_back();
  }

  void close() {
    if (depth_ == 3 && in_events_) end_event();
    --depth_;
  }

  void key(std::string_view words) {
    keys_[depth_] = words;
    if (depth_ == 1) in_events_ = words == "traceEvents";
  }

  void number(std::string_view digits) { string(digits); }

  void string(std::string_view value) {
    if (!in_events_) return take_property(value);
    if (depth_ == 3) return take_field(keys_[3], value);
    if (depth_ >= 4 && !keys_[4].empty()) take_argument(keys_[4], value);
  }

 private:
  struct Fields {
    std::string_view phase, category, name, thread, begin, duration;
    std::string_view correlation, stream, on_stream, on_correlation;
    std::string_view operation, elements_in, elements_out, type, group, description, members, peer, sequence;
    double input_elements = 0;  // of the first input
    std::string_view input_type;
  };

  void take_field(std::string_view key, std::string_view value) {
    if (key == "ph") event_.phase = value;
    if (key == "cat") event_.category = value;
    if (key == "name") event_.name = value;
    if (key == "tid") event_.thread = value;
    if (key == "ts") event_.begin = value;
    if (key == "dur") event_.duration = value;
  }

  void take_argument(std::string_view key, std::string_view value) {
    if (key == "correlation") event_.correlation = value;
    if (key == "stream") event_.stream = value;
    if (key == "wait_on_stream") event_.on_stream = value;
    if (key == "wait_on_cuda_event_record_corr_id") event_.on_correlation = value;
    if (key == "Collective name") event_.operation = value;
    if (key == "In msg nelems") event_.elements_in = value;
    if (key == "Out msg nelems") event_.elements_out = value;
    if (key == "dtype") event_.type = value;
    if (key == "Process Group Name") event_.group = value;
    if (key == "Process Group Description") event_.description = value;
    if (key == "Process Group Ranks") event_.members = value;
    if (key == "Src Rank" || key == "Dst Rank") event_.peer = value;
    if (key == "Seq") event_.sequence = value;
    if (!event_.name.empty() && !is_call_annotation(event_.name)) return;
    if (key == "Input type" && event_.input_type.empty()) event_.input_type = value;
    if (key == "Input Dims")
      event_.input_elements = std::min(std::max(event_.input_elements, 1.0) * to_number(value).value_or(0), 1e15);
  }

  void take_property(std::string_view value) {
    const std::string_view key = keys_[depth_];
    if (depth_ == 1 && key == "host_name" && !value.starts_with("localhost")) trace_.host = scan::before(value, ".");
    if (depth_ == 1 && key == "baseTimeNanoseconds") piece_.base_nanoseconds = to_integer(value);
    if (depth_ == 3 && keys_[1] == "deviceProperties" && key == "name") trace_.gpu = value;
    if (keys_[1] != "distributedInfo") return;
    if (depth_ == 2 && key == "rank") trace_.rank = scan::to_rank(value).value_or(-1);
    if (depth_ == 2 && key == "world_size") trace_.job_ranks = scan::to_count(value);
    if (depth_ < 4 || keys_[2] != "pg_config" || trace_.groups.empty()) return;
    ProcessGroup& group = trace_.groups.back();
    if (key == "pg_name") group.name = value;
    if (key == "pg_desc") group.description = value;
    if (key == "ranks") group.members = rank_list_in(value);
    if (depth_ != 5 || keys_[4] != "ranks" || group.members.size() == most_ranks) return;
    if (const std::optional<int> rank = scan::to_rank(value)) group.members.add(*rank);
  }

  static bool is_call_annotation(std::string_view name) {
    return name.starts_with("nccl:") || name.starts_with("gloo:");
  }

  std::optional<EventKind> kind_of_event() const {
    const std::string_view category = event_.category;
    const std::string_view name = event_.name;
    if (category == "cpu_op" || category == "Operator" || category == "user_annotation") {
      if (name.starts_with("ProfilerStep#")) return EventKind::step;
      if (name.starts_with("gloo:")) return EventKind::collective;
      return category == "user_annotation" ? EventKind::annotation : EventKind::operation;
    }
    if (category == "kernel" || category == "Kernel") {
      return scan::has_any(name.substr(0, 10), {"nccl", "rccl", "msccl"}) ? EventKind::collective : EventKind::kernel;
    }
    if (category == "gpu_memcpy" || category == "gpu_memset" || category == "Memcpy" || category == "Memset")
      return EventKind::copy;
    if (category != "cuda_runtime" && category != "cuda_driver" && category != "Runtime") return std::nullopt;
    if (name.ends_with("Synchronize")) return EventKind::synchronize;
    if (name.ends_with("StreamWaitEvent")) return EventKind::stream_wait;
    return scan::has_any(name, {"Launch", "Memcpy", "Memset"}) ? std::optional(EventKind::launch) : std::nullopt;
  }

  std::int32_t add_arguments() {
    if (event_.operation.empty() && !is_call_annotation(event_.name)) return -1;
    const double elements =
        std::max(to_number(event_.elements_in).value_or(0), to_number(event_.elements_out).value_or(0));
    piece_.arguments.push_back({std::string(event_.operation.empty() ? event_.name : event_.operation),
                                std::string(event_.group), std::string(event_.description),
                                rank_list_in(event_.members),
                                bounded_bytes(std::min(elements, 1e15) * bytes_of_type(event_.type)),
                                bounded_bytes(event_.input_elements * bytes_of_type(event_.input_type)),
                                to_integer(event_.sequence).value_or(-1), scan::to_rank(event_.peer).value_or(-1)});
    return static_cast<std::int32_t>(piece_.arguments.size() - 1);
  }

  void end_event() {
    constexpr std::size_t longest_name = 200;
    constexpr std::int64_t longest_event = std::int64_t{1} << 50;  // 13 days
    if (event_.phase != "X") return;
    const auto correlation = [](std::string_view digits) {
      return static_cast<std::uint32_t>(std::max<std::int64_t>(to_integer(digits).value_or(0), 0));
    };
    if (event_.name == "Stream Wait Event" && correlation(event_.on_correlation) > 0) {
      trace_.stream_waits.push_back({id_in(event_.stream), correlation(event_.correlation), id_in(event_.on_stream),
                                     correlation(event_.on_correlation)});
    }
    std::optional<EventKind> kind = kind_of_event();
    const std::optional<std::int64_t> begin = kind ? nanoseconds_in(event_.begin) : std::nullopt;
    const std::optional<std::int64_t> duration = begin ? nanoseconds_in(event_.duration) : std::nullopt;
    if (!kind || !begin || !duration || *duration > longest_event) return;
    const auto [name, fresh] = names_.try_emplace(event_.name.substr(0, longest_name), trace_.names.size());
    if (fresh) {
      trace_.names.emplace_back(name->first);
      foreign_.push_back(kind == EventKind::kernel && is_foreign_communication(name->first));
    }
    if (foreign_[name->second]) kind = EventKind::foreign_kernel;
    const bool on_stream = kind <= EventKind::foreign_kernel && !event_.stream.empty();
    trace_.events.push_back({*begin, *begin + *duration,
                             event_.correlation.empty() ? 0 : correlation(event_.correlation), name->second,
                             id_in(on_stream ? event_.stream : event_.thread), add_arguments(), *kind});
  }

  KinetoPiece& piece_;
  RankTrace& trace_;
  std::array<std::string_view, most_json_depth + 2> keys_;  // by depth
  std::size_t depth_ = 0;
  bool in_events_ = false;
  Fields event_;
  std::unordered_map<std::string_view, std::uint32_t> names_;
  std::vector<bool> foreign_;  // by name
};

}  // namespace

KinetoPiece parse_kineto_piece(std::string json) {
  KinetoPiece piece;
  KinetoHandler handler(piece);
  rapidjson::InsituStringStream stream(json.data());
  if (const rapidjson::ParseResult result = parse_json_events(stream, handler); result.IsError()) {
    piece.stop = result.Offset();
    piece.trouble = json_trouble(result);
  } else if (const std::size_t more = json.find_first_not_of(" \t\r\n", stream.Tell());
             json[more] == '{' || json[more] == '[') {
    piece.stop = more;
    piece.trouble = "a second trace begins; expected one file for each";
  }
  return piece;
}

}  // namespace ringside
