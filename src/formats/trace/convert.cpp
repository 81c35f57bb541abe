#include "formats/trace/convert.h"

#include <map>
#include <tuple>

#include "core/text.h"
#include "core/units.h"
#include "formats/trace/action_parser.h"
#include "formats/trace/dialects.h"

namespace ringside {
namespace {

/// An old wait takes the newest request; today's takes the oldest with a given source, destination and tag. Those
/// differ if several requests of one pair are pending. Numbering each pair's messages by their tags tells them apart.
class OldRequests {
 public:
  OldRequests(int ranks, bool number_messages) : pending_(ranks), number_messages_(number_messages) {}

  /// Gives the action its place in today's dialect; false for a wait or test with nothing to wait for.
  bool translate(int rank, Action& action) {
    std::vector<Key>& pending = pending_[rank];
    switch (action.verb) {
      case Verb::send:
      case Verb::isend:
        post(rank, {rank, action.destination, true}, action);
        break;
      case Verb::recv:
      case Verb::probe_recv:
      case Verb::irecv:
      case Verb::probe_irecv:
        has_wildcards |= action.source == any_source;
        post(rank, {action.source, rank, false}, action);
        break;
      case Verb::waitall:
        for (const Key& key : pending) --pending_counts_[{rank, key.source, key.destination}];
        pending.clear();
        break;
      case Verb::wait_latest:
      case Verb::test_latest:
        return take_newest(rank, action);
      default:
        break;
    }
    return true;
  }

  bool has_wildcards = false;
  bool needs_numbers = false;

 private:
  struct Key {
    int source = 0;
    int destination = 0;
    int tag = 0;
  };
  using Direction = std::tuple<int, int, bool>;  // source, destination, and whether it is the sender's side

  void post(int rank, const Direction& direction, Action& action) {
    if (number_messages_) action.tag = static_cast<int>(messages_[direction]++ % INT32_MAX);
    if (action.verb != Verb::isend && action.verb != Verb::irecv && action.verb != Verb::probe_irecv) return;
    const Key key{std::get<0>(direction), std::get<1>(direction), action.tag};
    pending_[rank].push_back(key);
    ++pending_counts_[{rank, key.source, key.destination}];
  }

  bool take_newest(int rank, Action& action) {
    if (pending_[rank].empty()) return false;
    const Key key = pending_[rank].back();
    action.source = key.source;
    action.destination = key.destination;
    action.tag = key.tag;
    std::int64_t& alike = pending_counts_[{rank, key.source, key.destination}];
    needs_numbers |= alike > 1;
    if (action.verb == Verb::wait_latest) {
      pending_[rank].pop_back();
      --alike;
    }
    return true;
  }

  std::vector<std::vector<Key>> pending_;                             // by rank
  std::map<std::tuple<int, int, int>, std::int64_t> pending_counts_;  // by rank, source and destination
  std::map<Direction, std::int64_t> messages_;
  bool number_messages_;
};

std::string converted_argument(TraceField field, std::string_view word, const Action& action, const TraceShape& shape) {
  if (field == TraceField::source) return std::to_string(action.source);
  if (field == TraceField::destination) return std::to_string(action.destination);
  if (field == TraceField::tag) return std::to_string(action.tag);
  if (field == TraceField::flops || field == TraceField::seconds) return std::string(word);
  if (word == default_type_word) return shape.default_type_bytes == 1 ? "6" : "0";
  // SimGrid would read 1e6 in an array as 1.
  return std::to_string(static_cast<std::int64_t>(*to_number(word)));
}

std::string converted_line(TraceLine& line, const Action& action, const TraceShape& shape) {
  const ActionSyntax& syntax = *line.syntax;
  std::string words = text("{} {}", line.rank, syntax.name);
  if (!syntax.verb) return line.rest.empty() ? words : text("{} {}", words, trim(line.rest));
  if (syntax.verb == Verb::init) return shape.default_type_bytes == 1 ? words : words + " 1";
  // The action holds a wait's arguments, and SimGrid insists on the types of sendRecv.
  if (is_wait_or_test(syntax)) line.arguments.resize(syntax.required);
  if (syntax.verb == Verb::sendrecv) line.arguments.resize(syntax.fields.size(), default_type_word);
  std::size_t at = 0;
  for (const TraceField field : syntax.fields) {
    if (field == TraceField::none || at == line.arguments.size()) break;
    for (const std::size_t end = at + (is_per_rank(field) ? shape.ranks : 1); at < end; ++at) {
      words.append(" ").append(converted_argument(field, line.arguments[at], action, shape));
    }
  }
  return words;
}

template <typename Visit>
void for_each_converted_line(const TraceSources& sources, const TraceShape& shape, OldRequests& old, Visit&& visit) {
  CommunicatorNames names;
  Action action;
  for_each_trace_line(sources, [&](TraceLine& line, std::uint32_t file, std::int64_t) {
    if (!is_replayed(sources, file, line.rank, shape.ranks)) return true;
    if (uses_extension(line)) throw InputError("this line uses Ringside's extension, which SimGrid can't replay");
    line.split_arguments();
    const bool has_effect = parse_action(line, shape, names, action);
    if (!has_effect || shape.dialect == Dialect::current || old.translate(line.rank, action)) visit(line, action);
    return true;
  });
}

}  // namespace

int convert_trace(const std::string& path, const TraceOptions& options, OutputFile& output) {
  const TraceSources sources = find_trace_sources(path, options);
  sources.expect_passes(3);
  const TraceShape shape = survey_trace(sources, options);
  OldRequests trial(shape.ranks, false);
  std::vector<bool> initialised(shape.ranks);
  bool cpu_time = false;
  for_each_converted_line(sources, shape, trial, [&](const TraceLine& line, const Action&) {
    if (line.syntax->verb == Verb::init) initialised[line.rank] = true;
    cpu_time |= line.cpu_time;
  });
  if (trial.needs_numbers && trial.has_wildcards && options.warn) {
    options.warn(
        "with receives from any source, a wait among several requests of one pair of ranks can't be written "
        "exactly: it now takes the oldest of them, not the newest");
  }
  if (cpu_time) output.write(extension_header(true) + "\n");
  // SimGrid crashes without an init.
  for (int rank = 0; rank < shape.ranks; ++rank) {
    if (!initialised[rank]) output.write(text("{} init{}\n", rank, shape.default_type_bytes == 1 ? "" : " 1"));
  }
  OldRequests old(shape.ranks, trial.needs_numbers && !trial.has_wildcards);
  for_each_converted_line(sources, shape, old, [&](TraceLine& line, const Action& action) {
    output.write(converted_line(line, action, shape) + "\n");
  });
  return shape.ranks;
}

}  // namespace ringside
