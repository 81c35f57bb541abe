#pragma once

#include "formats/trace/survey.h"

namespace ringside {

/// The most elements that one count may stand for; with the largest type, a message's bytes then still fit 64 bits.
constexpr double max_trace_count = 1e15;

/// Fills `action`, but for its line number, from a line whose arguments are split, and leaves those normalised.
/// False if the line has no effect. Throws an InputError that says what was expected.
bool parse_action(TraceLine& line, const TraceShape& shape, CommunicatorNames& names, Action& action);

}  // namespace ringside
