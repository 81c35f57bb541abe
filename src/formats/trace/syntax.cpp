#include "formats/trace/syntax.h"

#include <algorithm>

#include "core/text.h"
#include "core/units.h"
#include "formats/trace/extension.h"

namespace ringside {
namespace {

// The most frequent come first, because the table is searched for every line.
constexpr auto action_syntaxes = [] {
  using enum TraceField;
  using enum Collective;
  constexpr Verb all = Verb::collective;
  return std::to_array<ActionSyntax>({
      {"compute", "", Verb::compute, {flops}, 1},
      {"isend", "Isend", Verb::isend, {destination, tag, count, type}, 3},
      {"irecv", "Irecv", Verb::irecv, {source, tag, receive_count, receive_type}, 3},
      {"send", "", Verb::send, {destination, tag, count, type}, 3},
      {"recv", "", Verb::recv, {source, tag, receive_count, receive_type}, 3},
      {"wait", "", Verb::wait, {source, destination, tag}, 3},
      {"waitall", "waitAll", Verb::waitall},
      {"allreduce", "allReduce", all, {count, flops, type}, 2, allreduce},
      {"barrier", "", all, {}, 0, barrier},
      {"bcast", "", all, {count, root, type}, 1, broadcast},
      {"sendRecv", "", Verb::sendrecv, {count, destination, receive_count, source, type, receive_type}, 4},
      {"test", "", Verb::test, {source, destination, tag}, 3},
      {"sleep", "", Verb::sleep, {seconds}, 1},
      {"reduce", "", all, {count, flops, root, type}, 2, reduce},
      {"scan", "", all, {count, flops, type}, 2, scan},
      {"exscan", "", all, {count, flops, type}, 2, exscan},
      {"reducescatter", "reduceScatter", all, {counts, flops, type}, 2, reduce_scatter},
      {"alltoall", "allToAll", all, {count, receive_count, type, receive_type}, 2, alltoall},
      {"allgather", "allGather", all, {count, receive_count, type, receive_type}, 2, allgather},
      {"gather", "", all, {count, receive_count, root, type, receive_type}, 2, gather},
      {"scatter", "", all, {count, receive_count, root, type, receive_type}, 2, scatter},
      {"gatherv", "gatherV", all, {count, receive_counts, root, type, receive_type}, 2, gatherv},
      {"scatterv", "scatterV", all, {counts, receive_count, root, type, receive_type}, 2, scatterv},
      {"allgatherv", "allGatherV", all, {count, receive_counts, type, receive_type}, 2, allgatherv},
      {"alltoallv", "allToAllV", all, {total, counts, total, receive_counts, type, receive_type}, 4, alltoallv},
      {"init", "", Verb::init},
      {"finalize"},
      {"comm_size"},
      {"comm_split"},
      {"comm_dup"},
      {"location"},
      {"ssend", "", Verb::ssend, {destination, tag, count, type}, 3, barrier, true},
      {"issend", "", Verb::issend, {destination, tag, count, type}, 3, barrier, true},
      {"bsend", "", Verb::bsend, {destination, tag, count, type}, 3, barrier, true},
      {"ibsend", "", Verb::ibsend, {destination, tag, count, type}, 3, barrier, true},
      {"probe", "", Verb::probe, {source, tag}, 2, barrier, true},
      {"wait_collective", "", Verb::wait_collective, {}, 0, barrier, true},
      {.name = "comm", .extension = true},
  });
}();

constexpr bool separates_words(char c) { return c == ' ' || c == '\t'; }

/// Removes the first word and the blanks after it.
std::string_view take_trace_word(std::string_view& words) {
  const char* const begin = words.data();
  const char* const end = begin + words.size();
  const char* at = begin;
  while (at != end && !separates_words(*at)) ++at;
  const std::string_view word(begin, at - begin);
  while (at != end && separates_words(*at)) ++at;
  words = {at, static_cast<std::size_t>(end - at)};
  return word;
}

/// In any letter case; null for an unknown name.
const ActionSyntax* find_action_syntax(std::string_view name) {
  for (const ActionSyntax& syntax : action_syntaxes) {
    if (syntax.name.size() == name.size() && syntax.name[0] == name[0] && syntax.name == name) return &syntax;
  }
  for (const ActionSyntax& syntax : action_syntaxes) {
    if (equal_ignoring_case(syntax.name, name)) return &syntax;
  }
  return nullptr;
}

/// The collective of a name such as iallreduce. Throws an InputError for any other name.
const ActionSyntax& background_syntax(std::string_view name) {
  const ActionSyntax* blocking = name[0] == 'i' || name[0] == 'I' ? find_action_syntax(name.substr(1)) : nullptr;
  if (blocking != nullptr && blocking->verb == Verb::collective) return *blocking;
  std::vector<std::string> names;
  names.reserve(action_syntaxes.size());
  for (const ActionSyntax& syntax : action_syntaxes) names.emplace_back(syntax.name);
  throw InputError(text("unknown action {}; {}", in_quotes(name), suggestion(name, names)));
}

}  // namespace

const ActionSyntax& collective_syntax(Collective collective) {
  return *std::find_if(action_syntaxes.begin(), action_syntaxes.end(), [&](const ActionSyntax& syntax) {
    return syntax.verb == Verb::collective && syntax.collective == collective;
  });
}

std::string_view name_of(TraceField field) {
  constexpr auto names =
      std::to_array<std::string_view>({"", "DESTINATION", "SOURCE", "TAG", "ROOT", "FLOPS", "SECONDS", "COUNT",
                                       "COUNTS", "TYPE", "TOTAL", "RECEIVE_COUNT", "RECEIVE_COUNTS", "RECEIVE_TYPE"});
  return names.at(static_cast<std::size_t>(field));
}

std::string usage_of(const ActionSyntax& syntax) {
  std::string usage(syntax.name);
  for (std::size_t i = 0; i < syntax.fields.size() && syntax.fields[i] != TraceField::none; ++i) {
    const std::string_view name = name_of(syntax.fields[i]);
    usage +=
        i < syntax.required ? text(" {}{}", name, is_per_rank(syntax.fields[i]) ? "..." : "") : text(" [{}]", name);
  }
  return usage;
}

int per_rank_fields(const ActionSyntax& syntax) {
  if (syntax.verb != Verb::collective) return 0;
  return static_cast<int>(std::count_if(syntax.fields.begin(), syntax.fields.end(), is_per_rank));
}

void TraceLine::split_head(std::string_view words) {
  rest = words;
  const std::string_view number = take_trace_word(rest);
  rank = 0;
  for (const char digit : number) {
    rank = is_digit(digit) ? rank * 10 + (digit - '0') : most_ranks;
    if (rank >= most_ranks) {
      throw InputError(text("expected 'RANK ACTION ...' with a rank from 0 to {}, but found {}",
                            with_commas(most_ranks - 1), in_quotes(words)));
    }
  }
  name = take_trace_word(rest);
  if (name.empty()) throw InputError(text("expected an action after rank {}", rank));
  syntax = find_action_syntax(name);
  in_background = syntax == nullptr;
  if (in_background) syntax = &background_syntax(name);
  if ((in_background || syntax->extension) && !extended) {
    throw InputError(text("SimGrid's traces have no action {}; 'ringside record' writes it, below a line '{}'",
                          in_quotes(name), extension_header(false)));
  }
}

void TraceLine::split_arguments() {
  arguments.clear();
  for (std::string_view words = rest; !words.empty();) arguments.push_back(take_trace_word(words));
}

bool looks_like_action(std::string_view words) {
  const std::string_view number = take_trace_word(words);
  return std::all_of(number.begin(), number.end(), is_digit) && !words.empty();
}

}  // namespace ringside
