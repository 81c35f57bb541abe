#include "formats/trace/action_parser.h"

#include <climits>
#include <cmath>

#include "core/text.h"
#include "core/units.h"
#include "formats/trace/dialects.h"

namespace ringside {
namespace {

// By SimGrid's datatype code.
constexpr std::array<std::uint8_t, 60> simgrid_type_bytes = {
    8,  4,  1,  2,  8,  4, 1,  8,  1, 1,   // 0
    2,  4,  8,  8,  16, 4, 1,  1,  2, 4,   // 10
    8,  1,  2,  4,  8,  8, 16, 32, 8, 8,   // 20
    8,  16, 16, 8,  8,  8, 16, 16, 4, 4,   // 30
    8,  16, 8,  16, 16, 4, 2,  4,  8, 16,  // 40
    32, 1,  8,  16, 32, 0, 0,  1,  8, 8,   // 50
};
// SimGrid's recorder writes these for a derived datatype, whose size is lost, and for any source.
constexpr int recorded_derived_type = -1;
constexpr int recorded_any_source = -333;

/// NaN if the word is not a number, which then fails every comparison.
double trace_number(std::string_view word) {
  constexpr std::size_t max_exact_digits = 15;
  std::uint64_t whole = 0;
  bool plain = word.size() <= max_exact_digits;
  for (const char digit : word) {
    plain &= is_digit(digit);
    whole = whole * 10 + static_cast<unsigned char>(digit - '0');
  }
  return plain ? static_cast<double>(static_cast<std::int64_t>(whole)) : to_number(word).value_or(NAN);
}

/// Reads one line's arguments in turn.
class ActionFields {
 public:
  ActionFields(const TraceLine& line, const TraceShape& shape, int members)
      : line_(line), shape_(shape), members_(members), receive_type_bytes_(shape.default_type_bytes) {}

  void read_into(Action& action) {
    const ActionSyntax& syntax = *line_.syntax;
    const std::size_t arrays = per_rank_fields(syntax);
    if (line_.arguments.size() < syntax.required + arrays * (members_ - 1)) refuse_length(arrays);
    for (const TraceField field : syntax.fields) {
      if (field == TraceField::none || next_ == line_.arguments.size()) break;
      field_ = field;
      read_field(action);
    }
    if (action.verb != Verb::collective && receive_count_ > 0)
      action.amount = std::floor(receive_count_) * receive_type_bytes_;
  }

 private:
  void read_field(Action& action) {
    switch (field_) {
      case TraceField::destination:
        action.destination = peer();
        break;
      case TraceField::source:
        action.source = peer();
        break;
      case TraceField::root:
        action.root = peer();
        if (action.root >= members_) refuse(text("a member from 0 to {}", members_ - 1));
        break;
      case TraceField::tag:
        action.tag = integer("a whole number");
        if (action.tag < 0 && (line_.syntax->fields[0] == TraceField::destination || action.tag != any_tag))
          refuse("0 or more, or -444 to receive any tag");
        break;
      case TraceField::flops:
      case TraceField::seconds:
        action.amount = number();
        if (!(action.amount >= 0)) refuse("a number that is not negative");
        if (action.amount > 1e30) refuse("a number within the limit of 1e30");
        break;
      case TraceField::count:
        action.count = count();
        break;
      case TraceField::counts:
        action.counts.resize(members_);
        for (std::uint64_t& one : action.counts) one = count();
        break;
      case TraceField::type:
        action.element_bytes = type_bytes();
        break;
      case TraceField::receive_type:
        receive_type_bytes_ = type_bytes();
        break;
      case TraceField::receive_counts:
        for (int i = 0; i < members_; ++i) unused_count();
        break;
      default:
        receive_count_ = unused_count();
        if (receive_count_ > -1) break;
        if (action.verb == Verb::recv) action.verb = Verb::probe_recv;
        if (action.verb == Verb::irecv) action.verb = Verb::probe_irecv;
    }
  }

  double number() { return trace_number(line_.arguments[next_++]); }

  int integer(std::string_view expected) {
    const double value = number();
    if (!(std::abs(value) <= INT_MAX) || value != static_cast<int>(value)) refuse(expected);
    return static_cast<int>(value);
  }

  std::uint64_t count() {
    const double value = number();
    if (!(value >= 0 && value <= max_trace_count)) refuse("a number from 0 to 1e15");
    return static_cast<std::int64_t>(value);
  }

  double unused_count() {
    const double value = number();
    if (!(std::abs(value) <= max_trace_count)) refuse("a number up to 1e15");
    return value;
  }

  int peer() {
    const int rank = integer("a rank");
    if (rank >= 0 && rank < shape_.ranks) return rank;
    if (rank == no_peer && field_ != TraceField::root) return rank;
    if ((rank == any_source || rank == recorded_any_source) && field_ == TraceField::source) return any_source;
    if (rank < 0) refuse("a rank");
    const std::string missing =
        rank == shape_.ranks ? text("rank {} is", rank) : text("ranks {}-{} are", shape_.ranks, rank);
    throw InputError(text("expected a rank from 0 to {} as {} of {}, but found {}: that is wrong, or {} missing",
                          shape_.ranks - 1, name_of(field_), line_.syntax->name, rank, missing));
  }

  std::uint32_t type_bytes() {
    if (line_.arguments[next_] == default_type_word) {
      ++next_;
      return shape_.default_type_bytes;
    }
    constexpr std::string_view expected = "a datatype code from 0 to 59";
    const int code = integer(expected);
    if (code == recorded_derived_type) return 0;
    if (static_cast<std::size_t>(code) >= simgrid_type_bytes.size()) refuse(expected);
    return simgrid_type_bytes[code];
  }

  [[noreturn]] void refuse(std::string_view expected) const {
    throw InputError(text("expected {} as {} of '{}', but found {}", expected, name_of(field_), usage_of(*line_.syntax),
                          in_quotes(line_.arguments[next_ - 1])));
  }

  [[noreturn]] void refuse_length(std::size_t arrays) const {
    throw InputError(text("expected '{}'{}, but found {}{}", usage_of(*line_.syntax),
                          arrays > 0 ? text(" with a count for each of {}", counted(members_, "rank")) : "",
                          counted(line_.arguments.size(), "argument"),
                          dialect_signs(line_).old_arguments ? "; for a trace of an old SimGrid, give --dialect" : ""));
  }

  const TraceLine& line_;
  const TraceShape& shape_;
  int members_;  // of the line's communicator
  std::uint32_t receive_type_bytes_;
  double receive_count_ = 0;
  std::size_t next_ = 0;
  TraceField field_ = TraceField::none;
};

}  // namespace

bool parse_action(TraceLine& line, const TraceShape& shape, CommunicatorNames& names, Action& action) {
  const ActionSyntax& syntax = *line.syntax;
  if (!syntax.verb) {
    if (syntax.extension) names.declare(line, shape.ranks);
    return false;
  }
  action.verb = *syntax.verb;
  action.collective = syntax.collective;
  action.in_background = line.in_background;
  action.source = action.destination = action.tag = action.root = action.member = 0;
  action.count = action.communicator = action.skip = 0;
  action.amount = 0;
  action.counts.clear();
  const int members = line.extended ? names.take_named_arguments(line, shape.ranks, action) : shape.ranks;
  normalise_arguments(line, shape.dialect, members);
  const bool has_data = syntax.fields[0] == TraceField::destination || action.verb == Verb::sendrecv ||
                        (action.verb == Verb::collective && action.collective != Collective::barrier);
  action.element_bytes = has_data ? shape.default_type_bytes : 0;
  if (shape.dialect != Dialect::current && is_wait_or_test(syntax)) {
    action.verb = action.verb == Verb::wait ? Verb::wait_latest : Verb::test_latest;
  } else {
    ActionFields(line, shape, members).read_into(action);
  }
  return true;
}

}  // namespace ringside
