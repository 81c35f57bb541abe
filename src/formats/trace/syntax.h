#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "records/trace.h"

namespace ringside {

/// What an argument of a trace line means.
enum class TraceField : std::uint8_t {
  none,
  destination,
  source,
  tag,
  root,
  flops,
  seconds,
  count,
  counts,  // one per rank
  type,
  // These never affect time.
  total,
  receive_count,
  receive_counts,
  receive_type,
};

/// An action as today's dialect writes it.
struct ActionSyntax {
  std::string_view name;
  std::string_view old_name;  // empty if it is the same
  std::optional<Verb> verb;   // nothing if the action has no effect
  std::array<TraceField, 6> fields{};
  std::size_t required = 0;  // the first fields, which can't be left out
  Collective collective = Collective::barrier;
  bool extension = false;  // Ringside's own
};

const ActionSyntax& collective_syntax(Collective collective);

std::string_view name_of(TraceField field);
/// "send DESTINATION TAG COUNT [TYPE]".
std::string usage_of(const ActionSyntax& syntax);

constexpr bool is_per_rank(TraceField field) {
  return field == TraceField::counts || field == TraceField::receive_counts;
}
/// The number of fields that have one argument per rank.
int per_rank_fields(const ActionSyntax& syntax);

constexpr bool is_send_or_receive(const ActionSyntax& syntax) {
  return syntax.fields[1] == TraceField::tag && !syntax.extension;
}
constexpr bool is_wait_or_test(const ActionSyntax& syntax) { return syntax.fields[2] == TraceField::tag; }

/// A line that is neither blank nor a comment. Its views point into the text that was split.
struct TraceLine {
  int rank = 0;
  std::string_view name;  // as it was spelled
  const ActionSyntax* syntax = nullptr;
  bool in_background = false;  // the name is a collective's, after an i
  std::string_view rest;
  std::vector<std::string_view> arguments;
  // What a header above it in its file has declared.
  bool extended = false;
  bool cpu_time = false;

  /// Reads the rank and the action's name from a line that starts with no blank.
  void split_head(std::string_view words);
  void split_arguments();
};

/// Whether a line begins with a number and a word, which tells a trace from a list of files.
bool looks_like_action(std::string_view words);

}  // namespace ringside
