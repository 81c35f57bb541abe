// A profiler trace is one JSON object of up to many GB, nearly all of it one array. It is cut into pieces at what looks
// like the comma between two events, and the pieces are closed with brackets and parsed on all cores. A piece that
// parses proves that its cut was a true one. After a false cut, as inside a string, it is joined with the next.
#include <algorithm>
#include <thread>
#include <unordered_map>

#include "core/parallel.h"
#include "formats/logs/scan.h"
#include "formats/logs/sources.h"
#include "formats/training/kineto_events.h"
#include "formats/training/plain_data.h"
#include "formats/training/training_files.h"

namespace ringside {
namespace {

constexpr std::size_t piece_bytes = 256 << 10;  // small enough to stay in a core's cache
constexpr std::size_t longest_piece = 64 << 20;
constexpr std::string_view events_opening = R"({"traceEvents":[)";

/// The last comma between '}' and '{'.
std::size_t last_cut_in(std::string_view json) {
  constexpr std::string_view blanks = " \t\r\n";
  for (std::size_t brace = json.rfind('{'); brace != std::string_view::npos && brace > 1;
       brace = json.rfind('{', brace - 1)) {
    const std::size_t comma = json.find_last_not_of(blanks, brace - 1);
    if (comma == std::string_view::npos || comma == 0 || json[comma] != ',') continue;
    const std::size_t before = json.find_last_not_of(blanks, comma - 1);
    if (before != std::string_view::npos && json[before] == '}') return comma;
  }
  return std::string_view::npos;
}

class KinetoReader {
 public:
  explicit KinetoReader(Input& input) : input_(input), trace_{.file = input.name()} {}

  RankTrace read() {
    const std::size_t batch = std::size_t{8} * std::max(1U, std::thread::hardware_concurrency());
    while (!at_end_) {
      std::vector<Slice> slices;
      while (!at_end_ && slices.size() < batch) slices.push_back(next_slice());
      std::vector<KinetoPiece> pieces(slices.size());
      parallel_for(slices.size(), [&](std::size_t at) { pieces[at] = parse(slices[at]); });
      for (std::size_t at = 0; at < pieces.size(); ++at) take(std::move(slices[at]), std::move(pieces[at]));
    }
    if (trace_.events.empty())
      throw NotALog({input_.name()}, "the trace has no kernels and no operators; expected one of PyTorch's profiler",
                    FolderFile::Kind::unknown);
    if (trace_.rank < 0) trace_.rank = rank_named_in(input_.name()).value_or(0);
    constexpr std::int64_t latest_base = std::int64_t{2'500'000'000} * 1'000'000'000;
    for (RankTrace::Event& event : trace_.events) {
      // A time that is Unix time already has no base to add.
      const std::int64_t base = event.begin < latest_base - base_ ? base_ : 0;
      event.begin += base;
      event.end += base;
    }
    resolve_calls(trace_, arguments_);
    return std::move(trace_);
  }

 private:
  /// The text of a piece.
  struct Slice {
    std::string json;
    std::int64_t line = 1;
    bool first = false;
    bool last = false;
  };

  Slice next_slice() {
    Slice slice{std::exchange(rest_, {}), line_, !std::exchange(begun_, true)};
    std::size_t cut = std::string::npos;
    while (cut == std::string::npos && !at_end_) {
      const std::size_t had = slice.json.size();
      refuse_if_too_long(had, line_);
      slice.json.resize(had + piece_bytes);
      slice.json.resize(had + fill(slice.json.data() + had));
      cut = last_cut_in(std::string_view(slice.json).substr(had));
      if (cut != std::string::npos) cut += had;
    }
    slice.last = at_end_;
    if (!at_end_) {
      rest_ = slice.json.substr(cut + 1);
      slice.json.resize(cut);
    }
    for (std::size_t at = slice.json.find('\n'); at != std::string::npos; at = slice.json.find('\n', at + 1)) ++line_;
    if (slice.first) {
      slice.json.erase(0, slice.json.starts_with("\xEF\xBB\xBF") ? 3 : 0);
      is_bare_array_ = trim(slice.json).starts_with('[');
    }
    return slice;
  }

  std::size_t fill(char* bytes) {
    std::size_t filled = 0;
    try {
      for (std::size_t count = 1; count > 0 && filled < piece_bytes; filled += count)
        count = input_.read(bytes + filled, piece_bytes - filled);
    } catch (const CutOff&) {
      trace_.is_cut = true;
    }
    at_end_ = filled < piece_bytes;
    return filled;
  }

  void refuse_if_too_long(std::size_t bytes, std::int64_t line) const {
    if (bytes > longest_piece) throw InputError({input_.name(), line}, "an event is longer than the limit of 64 MiB");
  }

  std::string_view opening_of(const Slice& slice) const {
    if (!slice.first) return events_opening;
    return is_bare_array_ ? events_opening.substr(0, events_opening.size() - 1) : "";
  }

  KinetoPiece parse(const Slice& slice) const {
    const std::string_view opening = opening_of(slice);
    std::string json;
    json.reserve(opening.size() + slice.json.size() + 2 + json_padding);
    json.append(opening).append(slice.json).append(!slice.last ? "]}" : is_bare_array_ ? "}" : "");
    KinetoPiece piece = parse_kineto_piece(std::move(json.append(json_padding, '\0')));
    if (piece.stop) *piece.stop -= std::min(*piece.stop, opening.size());
    return piece;
  }

  void take(Slice slice, KinetoPiece piece) {
    if (falsely_cut_) {
      refuse_if_too_long(falsely_cut_->json.size(), falsely_cut_->line);
      const std::size_t parsed = falsely_cut_->json.size();
      falsely_cut_->json.append(1, ',').append(slice.json);
      falsely_cut_->last = slice.last;
      // Trying again only when it has grown by half keeps the time linear.
      if (!slice.last && parsed > piece_bytes * 4 && 2 * parsed < 3 * tried_bytes_) return;
      slice = std::move(*falsely_cut_);
      falsely_cut_.reset();
      piece = parse(slice);
    }
    if (piece.stop) {
      const bool ran_out = *piece.stop + (slice.last ? longest_json_literal : 0) >= slice.json.size();
      if (!ran_out) {
        const std::string_view parsed = std::string_view(slice.json).substr(0, *piece.stop);
        throw InputError({input_.name(), slice.line + std::count(parsed.begin(), parsed.end(), '\n')}, piece.trouble);
      }
      if (!slice.last) {
        tried_bytes_ = slice.json.size();
        falsely_cut_ = std::move(slice);
        return;
      }
      trace_.is_cut = true;
    }
    merge(std::move(piece));
  }

  void merge(KinetoPiece piece) {
    RankTrace& part = piece.trace;
    std::vector<std::uint32_t> numbers;
    for (std::string& name : part.names) {
      const auto [found, fresh] = names_.try_emplace(name, trace_.names.size());
      if (fresh) trace_.names.push_back(std::move(name));
      numbers.push_back(found->second);
    }
    for (RankTrace::Event event : part.events) {
      event.name = numbers[event.name];
      if (event.call >= 0) event.call += static_cast<std::int32_t>(arguments_.size());
      trace_.events.push_back(event);
    }
    std::move(piece.arguments.begin(), piece.arguments.end(), std::back_inserter(arguments_));
    std::move(part.groups.begin(), part.groups.end(), std::back_inserter(trace_.groups));
    trace_.stream_waits.insert(trace_.stream_waits.end(), part.stream_waits.begin(), part.stream_waits.end());
    if (part.rank >= 0) trace_.rank = part.rank;
    if (part.job_ranks) trace_.job_ranks = part.job_ranks;
    if (!part.host.empty()) trace_.host = part.host;
    if (!part.gpu.empty()) trace_.gpu = part.gpu;
    trace_.gpus_on_host += part.gpus_on_host;
    if (piece.base_nanoseconds > 0) base_ = piece.base_nanoseconds.value_or(0);
  }

  Input& input_;
  std::string rest_;  // after the last cut
  std::int64_t line_ = 1;
  bool begun_ = false;
  bool at_end_ = false;
  bool is_bare_array_ = false;
  std::optional<Slice> falsely_cut_;  // it waits to be joined with the next
  std::size_t tried_bytes_ = 0;       // its size when it last failed to parse

  RankTrace trace_;
  std::vector<CallArguments> arguments_;
  std::unordered_map<std::string, std::uint32_t> names_;
  std::int64_t base_ = 0;
};

}  // namespace

RankTrace read_kineto_trace(Input& input) { return KinetoReader(input).read(); }

}  // namespace ringside
