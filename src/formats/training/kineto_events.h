#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/error.h"
#include "records/timeline.h"

namespace ringside {

/// What the arguments of an event say about a collective.
struct CallArguments {
  std::string operation;
  std::string group;
  std::string description;
  RankList members;
  std::uint64_t total_bytes = 0;
  std::uint64_t input_bytes = 0;
  std::int64_t sequence = -1;
  int peer = -1;
};

/// What a piece of a trace's JSON holds. An event's `call` is a place in `arguments`.
struct KinetoPiece {
  RankTrace trace;
  std::vector<CallArguments> arguments;
  std::optional<std::int64_t> base_nanoseconds;
  // If the JSON is not whole: where the parser stopped, and why. The events before that are kept.
  std::optional<std::size_t> stop;
  std::string trouble;
};

/// `json` is an object with "traceEvents", and ends in `json_padding` NULs.
KinetoPiece parse_kineto_piece(std::string json);

/// Sorts the events, gives each collective its call, and drops the operators that lie inside others.
void resolve_calls(RankTrace& trace, const std::vector<CallArguments>& arguments);

}  // namespace ringside
