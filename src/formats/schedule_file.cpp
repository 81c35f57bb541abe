#include "formats/schedule_file.h"

#include <algorithm>
#include <optional>
#include <set>
#include <vector>

#include "core/text.h"
#include "core/units.h"
#include "formats/line_reader.h"
#include "formats/output_file.h"

namespace ringside {
namespace {

constexpr int schedule_format = 1;
constexpr std::int64_t max_schedule_chunks = 1 << 24;
constexpr std::int64_t max_schedule_lanes = 16;
constexpr std::size_t max_schedule_messages = 1 << 23;
constexpr std::size_t max_carried_chunks = 1 << 25;  // an allreduce on the most members, with a chunk for each

/// Reads one line from left to right.
class ScheduleWords {
 public:
  explicit ScheduleWords(std::string_view line) : rest_(trim(line.substr(0, line.find('#')))) {}

  bool at_end() const { return rest_.empty(); }
  bool at_number() const { return !at_end() && is_digit(rest_.front()); }

  bool skip(std::string_view word) {
    if (!equal_ignoring_case(rest_.substr(0, word.size()), word)) return false;
    rest_ = trim(rest_.substr(word.size()));
    return true;
  }

  std::string word() {
    const std::string_view found = rest_.substr(0, rest_.find_first_of(" \t:="));
    skip(found);
    return lower(found);
  }

  std::int64_t number(std::string_view what, std::int64_t min, std::int64_t max) {
    const std::string_view digits = rest_.substr(0, rest_.find_first_not_of("0123456789"));
    const std::optional<std::int64_t> found = to_integer(digits);
    if (!found || *found < min || *found > max) {
      if (!digits.empty()) rest_ = digits;
      expect(text("{} from {} to {}", what, min, with_commas(max)));
    }
    rest_ = trim(rest_.substr(digits.size()));
    return *found;
  }

  [[noreturn]] void expect(std::string_view what) const {
    throw InputError(text("expected {}, but found {}", what, at_end() ? "the end of the line" : in_quotes(rest_)));
  }

 private:
  std::string_view rest_;
};

class ScheduleReader {
 public:
  ListedSchedule read(const InputFile& file) {
    LineReader reader(file);
    listed_.file = reader.name();
    for (std::string_view line; reader.next(line);) {
      ScheduleWords words(line);
      if (words.at_end()) continue;
      at_place(reader.place(), [&] {
        words.at_number() ? read_message(words, reader.line_number()) : read_keyword(words);
        if (!words.at_end()) words.expect("the end of the line");
      });
    }
    if (steps_ == 0) at_place({listed_.file}, [&] { check_header(); });
    return std::move(listed_);
  }

 private:
  void read_keyword(ScheduleWords& words) {
    static const std::vector<std::string> keys = {"format", "collective", "members", "chunks", "lanes", "step"};
    const std::string& key = keys[position_among(words.word(), keys, "keyword")];
    if (!words.skip(":")) words.skip("=");
    if (key == "step") return begin_step(words);
    if (steps_ > 0) throw InputError(text("{} belongs before the first step", key));
    if (!given_.insert(key).second) throw InputError(text("{} is given twice", key));
    if (key == "format" && !words.skip(std::to_string(schedule_format)))
      words.expect("format 1, which this version reads");
    if (key == "members") listed_.members = static_cast<int>(words.number("a count", 1, max_listed_members));
    if (key == "chunks") listed_.chunks = static_cast<std::uint32_t>(words.number("a count", 1, max_schedule_chunks));
    if (key == "lanes") listed_.lanes = static_cast<int>(words.number("a count", 1, max_schedule_lanes));
    if (key != "collective") return;
    listed_.collective = parse_collective(words.word());
    if (blocks_in(listed_.collective, 1) > 0) return;
    throw InputError(
        text("{} can't have a schedule file; expected allreduce, allgather, reduce_scatter, alltoall, "
             "broadcast, reduce, gather or scatter",
             name_of(listed_.collective)));
  }

  void check_header() const {
    for (const char* key : {"collective", "members", "chunks"}) {
      if (!given_.contains(key)) throw InputError(text("expected a line '{} ...' before the first step", key));
    }
    const std::int64_t blocks = blocks_in(listed_.collective, listed_.members);
    if (listed_.chunks % blocks == 0) return;
    throw InputError(text("the data of {} on {} is {}, so the chunks must be a multiple of that, but they are {}",
                          name_of(listed_.collective), counted(listed_.members, "member"), counted(blocks, "block"),
                          with_commas(listed_.chunks)));
  }

  /// Steps run in the order of the file, so numbers that say otherwise are refused.
  void begin_step(ScheduleWords& words) {
    if (steps_++ == 0) check_header();
    if (steps_ > max_schedule_messages) refuse_size(max_schedule_messages, "step");
    if (!words.at_number()) return;
    next_number_ = words.number("a step's number", next_number_, max_schedule_messages) + 1;
    words.skip(":");
  }

  [[noreturn]] static void refuse_size(std::size_t limit, std::string_view noun) {
    throw InputError(
        text("the schedule has more than the limit of {}", counted(static_cast<std::int64_t>(limit), noun)));
  }

  void read_message(ScheduleWords& words, std::int64_t line) {
    if (steps_ == 0) throw InputError("expected a line 'step' before the first message");
    if (listed_.messages.size() == max_schedule_messages) refuse_size(max_schedule_messages, "message");
    ListedMessage message{
        .step = steps_ - 1, .first = static_cast<std::uint32_t>(listed_.carried.size()), .line = line};
    message.from = static_cast<int>(words.number("a member", 0, listed_.members - 1));
    if (!words.skip("->") && !words.skip("\u2192")) words.expect("->, as in '0 -> 1 copy 3'");
    message.to = static_cast<int>(words.number("a member", 0, listed_.members - 1));
    if (message.from == message.to) throw InputError(text("member {} sends to itself", message.from));
    words.skip(":");
    message.add = words.skip("add");
    if (!message.add && !words.skip("copy")) words.expect("copy or add");
    do {
      const std::int64_t first = words.number("a chunk", 0, listed_.chunks - 1);
      const std::int64_t last = words.skip("-") ? words.number("a chunk", first, listed_.chunks - 1) : first;
      if (listed_.carried.size() + (last - first) >= max_carried_chunks) refuse_size(max_carried_chunks, "sent chunk");
      for (std::int64_t chunk = first; chunk <= last; ++chunk)
        listed_.carried.push_back(static_cast<std::uint32_t>(chunk));
    } while (words.skip(",") || words.at_number());
    const auto own = listed_.carried.begin() + message.first;
    std::sort(own, listed_.carried.end());
    const auto twice = std::adjacent_find(own, listed_.carried.end());
    if (twice != listed_.carried.end()) throw InputError(text("the message lists chunk {} twice", *twice));
    message.count = static_cast<std::uint32_t>(listed_.carried.end() - own);
    listed_.messages.push_back(message);
  }

  ListedSchedule listed_;
  std::set<std::string> given_;
  std::uint32_t steps_ = 0;
  std::int64_t next_number_ = 0;
};

std::string message_line(const ListedMessage& message, std::span<const std::uint32_t> chunks) {
  std::string line = text("{} -> {} {} ", message.from, message.to, message.add ? "add" : "copy");
  for (std::size_t first = 0, last = 0; first < chunks.size(); first = ++last) {
    while (last + 1 < chunks.size() && chunks[last + 1] == chunks[last] + 1) ++last;
    line += std::to_string(chunks[first]);
    if (last > first) line.append("-").append(std::to_string(chunks[last]));
    line += last + 1 < chunks.size() ? ',' : '\n';
  }
  return line;
}

}  // namespace

ListedSchedule read_schedule_file(const InputFile& file) {
  ListedSchedule listed = ScheduleReader().read(file);
  check_schedule(listed);
  return listed;
}

void write_schedule_file(const std::string& path, const ListedSchedule& listed) {
  OutputFile file(path);
  file.write(text("# A schedule for 'ringside predict --schedule'\nformat {}\ncollective {}\nmembers {}\nchunks {}\n",
                  schedule_format, name_of(listed.collective), listed.members, listed.chunks));
  if (listed.lanes > 1) file.write(text("lanes {}\n", listed.lanes));
  std::uint32_t steps = 0;
  for (const ListedMessage& message : listed.messages) {
    while (steps <= message.step) file.write(text("\nstep {}\n", ++steps));
    file.write(message_line(message, listed.chunks_of(message)));
  }
  file.commit();
}

}  // namespace ringside
