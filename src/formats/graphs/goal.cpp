// A GOAL schedule has a block of operations for each rank: `calc` on one of the rank's processors, `send` and `recv`.
// `A requires B` makes A wait until B has ended, and `A irequires B` until B may start.

#include "formats/graphs/goal.h"

#include <algorithm>
#include <filesystem>
#include <unordered_map>

#include "core/code.h"
#include "core/text.h"
#include "core/units.h"
#include "formats/line_reader.h"
#include "records/trace.h"

namespace ringside {
namespace {

/// The words of each line that has any, without comments. Colons and braces are words by themselves.
class GoalLines {
 public:
  explicit GoalLines(const std::string& path) : reader(path) {}

  bool next() {
    words.clear();
    for (std::string_view line; words.empty() && reader.next(line);) split_line(line);
    if (words.empty() && in_comment_) throw InputError(reader.place(), "the file ends inside a comment; expected '*/'");
    return !words.empty();
  }

  LineReader reader;
  std::vector<std::string_view> words;

 private:
  void split_line(std::string_view line) {
    constexpr std::size_t max_words = 64;
    for (line = trim(line); !line.empty(); line = trim(line)) {
      std::size_t length = 0;
      if (in_comment_) {
        in_comment_ = line.find("*/") == std::string_view::npos;
        length = in_comment_ ? line.size() : line.find("*/") + 2;
      } else if (line.starts_with("//")) {
        return;
      } else if (line.starts_with("/*")) {
        in_comment_ = true;
        length = 2;
      } else {
        if (words.size() == max_words) throw InputError(reader.place(), "expected one statement on a line");
        length = std::clamp<std::size_t>(line.find_first_of(" \t:{}/"), 1, line.size());
        words.push_back(line.substr(0, length));
      }
      line.remove_prefix(length);
    }
  }

  bool in_comment_ = false;
};

class GoalReader {
 public:
  explicit GoalReader(const std::string& path)
      : lines_(path), trace_{.name = path, .files = {path}, .names = {"calc", "send", "recv"}, .ids_are_lines = true} {}

  GraphTrace read() {
    trace_.workload.streams_keep_order = false;
    while (lines_.next()) {
      at_ = 0;
      at_place(lines_.reader.place(), [&] {
        while (at_ < lines_.words.size()) read_statement();
      });
    }
    if (trace_.ranks == 0) throw InputError({trace_.name}, "the file is empty; expected 'num_ranks N'");
    if (rank_ >= 0)
      throw InputError(lines_.reader.place(), text("the schedule is cut off: rank {} has no '}}'", rank_));
    if (const auto blocks = std::count(has_block_.begin(), has_block_.end(), true); blocks < trace_.ranks) {
      trace_.findings.push_back({Code::ranks_missing,
                                 Severity::warning,
                                 text("The schedule has a block for only {} of {}. The others do nothing.", blocks,
                                      counted(trace_.ranks, "rank")),
                                 "Check that the file is whole.",
                                 {lines_.reader.place()}});
    }
    return std::move(trace_);
  }

 private:
  struct Requirement {
    std::string later;
    std::string earlier;
    bool only_start = false;
    std::int64_t line = 0;
  };

  std::string_view peek(std::size_t ahead = 0) const {
    return at_ + ahead < lines_.words.size() ? lines_.words[at_ + ahead] : "";
  }
  [[noreturn]] void refuse(std::string_view expected) const {
    throw InputError(text("expected {}, not {}", expected, peek().empty() ? "the end of the line" : in_quotes(peek())));
  }
  bool accept(std::string_view word) {
    if (peek() != word) return false;
    ++at_;
    return true;
  }
  void expect(std::string_view word) {
    if (!accept(word)) refuse(text("'{}'", word));
  }
  std::int64_t number(std::string_view what, std::int64_t least, std::int64_t most, std::string_view unit = "") {
    const std::string_view word = peek();
    const std::optional<std::int64_t> value =
        to_integer(word.ends_with(unit) ? word.substr(0, word.size() - unit.size()) : word);
    if (!value || *value < least || *value > most) refuse(text("{} from {} to {}", what, least, most));
    ++at_;
    return *value;
  }

  void read_statement() {
    if (trace_.ranks == 0) {
      expect("num_ranks");
      trace_.ranks = static_cast<int>(number("a number of ranks", 1, most_ranks));
      has_block_.resize(trace_.ranks);
    } else if (rank_ < 0) {
      expect("rank");
      rank_ = static_cast<int>(number("a rank", 0, trace_.ranks - 1));
      if (has_block_[rank_]) throw InputError(text("rank {} has a second block", rank_));
      has_block_[rank_] = true;
      first_ = trace_.origins.size();
      if (peek().empty() && lines_.next()) at_ = 0;
      expect("{");
    } else if (accept("}")) {
      end_block();
    } else if (peek(1) == "requires" || peek(1) == "irequires") {
      if (requirements_.size() == GraphTrace::max_operations)
        throw InputError(
            text("a rank has more than the limit of {} dependencies", with_commas(GraphTrace::max_operations)));
      requirements_.push_back(
          {std::string(peek()), std::string(peek(2)), peek(1) == "irequires", lines_.reader.line_number()});
      at_ += 3;
    } else {
      read_operation();
    }
  }

  void read_operation() {
    std::string label;
    if (peek(1) == ":") {
      label = peek();
      at_ += 2;
    }
    const auto kind = static_cast<std::uint32_t>(std::find(trace_.names.begin(), trace_.names.begin() + 3, peek()) -
                                                 trace_.names.begin());
    if (kind == 3) refuse("send, recv, calc, a dependency or '}'");
    ++at_;
    Operation operation{.kind = Operation::Kind::compute, .rank = rank_};
    if (kind == 0) {
      operation.seconds = static_cast<double>(number("nanoseconds", 0, std::int64_t{1} << 62)) / 1e9;
    } else {
      read_message(operation, kind == 1);
    }
    read_options(operation);
    if (!label.empty() && !labels_.emplace(label, trace_.origins.size()).second)
      throw InputError(text("rank {} has the label {} twice", rank_, in_quotes(label)));
    trace_.add(std::move(operation), {.name = label.empty() ? kind : name_number(label),
                                      .id = static_cast<std::uint64_t>(lines_.reader.line_number())});
  }

  void read_message(Operation& operation, bool sends) {
    operation.kind = sends ? Operation::Kind::send : Operation::Kind::receive;
    operation.stream = Operation::no_stream;
    operation.bytes = static_cast<double>(number("a size", 0, std::int64_t{1} << 50, "b"));
    expect(sends ? "to" : "from");
    const auto peer = static_cast<int>(number("a rank", sends ? 0 : -1, trace_.ranks - 1));
    operation.peer = peer < 0 ? any_source : peer;
  }

  /// Which NIC a message takes is the machine's choice.
  void read_options(Operation& operation) {
    constexpr int max_units = 1 << 16;
    while (!peek().empty() && peek() != "}") {
      if (accept("tag")) {
        // Tags are unsigned in LogGOPSim, where the largest is the wildcard too. Others may exceed an int.
        constexpr std::int64_t wildcard = 0xFFFFFFFF;
        const bool receives = operation.kind == Operation::Kind::receive;
        const std::int64_t tag = number("a tag", receives ? -1 : 0, wildcard);
        operation.tag = receives && (tag < 0 || tag == wildcard) ? any_tag : static_cast<int>(tag);
      } else if (accept("cpu")) {
        const auto cpu = static_cast<int>(number("a processor", 0, max_units));
        if (operation.kind == Operation::Kind::compute) operation.stream = cpu;
      } else if (accept("nic")) {
        number("a NIC", 0, max_units);
      } else {
        refuse("tag, cpu or nic");
      }
    }
  }

  std::uint32_t name_number(const std::string& name) {
    const auto [known, is_new] = name_numbers_.try_emplace(name, trace_.names.size());
    if (is_new) trace_.names.push_back(name);
    return known->second;
  }

  std::size_t labelled(const std::string& label, std::int64_t line) const {
    const auto found = labels_.find(label);
    if (found == labels_.end())
      throw InputError({trace_.name, line}, text("rank {} has no label {}", rank_, in_quotes(label)));
    return found->second;
  }

  void end_block() {
    std::vector<Operation>& operations = trace_.workload.operations;
    // An operation whose start is awaited gets a wait before it, which takes over its dependencies.
    std::unordered_map<std::size_t, std::size_t> starts;
    for (const Requirement& one : requirements_) {
      const std::size_t earlier = labelled(one.earlier, one.line);
      if (!one.only_start || starts.contains(earlier)) continue;
      const GraphTrace::Origin origin = trace_.origins[earlier];
      starts[earlier] = trace_.add({.rank = rank_, .stream = Operation::no_stream}, origin);
      operations[earlier].after = {starts[earlier]};
    }
    const auto start_of = [&](std::size_t operation) {
      return starts.contains(operation) ? starts[operation] : operation;
    };
    for (const Requirement& one : requirements_) {
      const std::size_t earlier = labelled(one.earlier, one.line);
      operations[start_of(labelled(one.later, one.line))].after.push_back(one.only_start ? start_of(earlier) : earlier);
    }
    dependency_order(trace_, first_);
    requirements_.clear();
    labels_ = {};
    rank_ = -1;
  }

  GoalLines lines_;
  std::size_t at_ = 0;  // among the line's words
  GraphTrace trace_;
  std::vector<bool> has_block_;
  std::unordered_map<std::string, std::uint32_t> name_numbers_;

  // Of the open block.
  int rank_ = -1;
  std::size_t first_ = 0;
  std::unordered_map<std::string, std::size_t> labels_;
  std::vector<Requirement> requirements_;
};

}  // namespace

bool is_goal_schedule(const std::string& path) {
  std::error_code absent;
  if (!std::filesystem::is_directory(path, absent) && lower(path).ends_with(".goal")) return true;
  if (!std::filesystem::is_regular_file(path, absent)) return false;
  try {
    GoalLines lines(path);
    return lines.next() && lines.words.front() == "num_ranks";
  } catch (const InputError&) {
    return false;  // the reader of MPI's traces says what is wrong
  }
}

GraphTrace read_goal_schedule(const std::string& path) { return GoalReader(path).read(); }

}  // namespace ringside
