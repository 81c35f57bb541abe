#include "formats/trace/dialects.h"

#include "core/text.h"
#include "core/units.h"

namespace ringside {
namespace {

void erase_trace_arguments(TraceLine& line, std::size_t first, std::size_t count) {
  const std::size_t size = line.arguments.size();
  line.arguments.erase(line.arguments.begin() + std::min(first, size),
                       line.arguments.begin() + std::min(first + count, size));
}

void drop_old_displacements(TraceLine& line, Dialect dialect, std::size_t ranks) {
  const std::vector<std::string_view>& arguments = line.arguments;
  const std::size_t size = arguments.size();
  if (line.syntax->collective == Collective::alltoallv) {
    if (dialect != Dialect::a && size != 4 * ranks + 2 && size != 4 * ranks + 4) return;
    if (size < 4 * ranks + 2) {
      throw InputError(text("expected {} arguments or more, with displacements, but found {}", 4 * ranks + 2, size));
    }
    erase_trace_arguments(line, 2 + 3 * ranks, ranks);
    erase_trace_arguments(line, 1 + ranks, ranks);
  } else if (line.syntax->collective == Collective::allgatherv) {
    bool displaced = size == 2 * ranks + 1 || size == 2 * ranks + 3;
    // On two ranks, two types take as much room as two displacements, which are 0 and the first count.
    if (ranks == 2 && size == 5) displaced = arguments[3] == "0" && arguments[4] == arguments[1];
    if (displaced || dialect == Dialect::a) erase_trace_arguments(line, 1 + ranks, ranks);
  }
}

/// Today's allgatherv ends with types, displacements or both.
void drop_current_displacements(TraceLine& line, std::size_t ranks) {
  if (line.arguments.size() <= 1 + ranks + 2) return;
  const bool has_types = line.arguments.size() > 1 + 2 * ranks;
  line.arguments.resize(1 + ranks + (has_types ? 2 : 0));
}

/// The old dialects know the codes 0 to 6 alone.
void replace_old_types(TraceLine& line, std::size_t ranks) {
  std::size_t at = 0;
  for (const TraceField field : line.syntax->fields) {
    if (at >= line.arguments.size()) return;
    if (field == TraceField::type || field == TraceField::receive_type) {
      const std::optional<std::int64_t> code = to_integer(line.arguments[at]);
      if (code && (*code < 0 || *code > 6)) line.arguments[at] = default_type_word;
    }
    at += is_per_rank(field) ? ranks : 1;
  }
}

}  // namespace

Dialect parse_dialect(std::string_view name) {
  const std::string word = lower(trim(name));
  if (word == "current") return Dialect::current;
  if (word == "2014b" || word == "b") return Dialect::b;
  if (word == "2014a" || word == "a") return Dialect::a;
  throw InputError(text("unknown dialect {}; expected current, 2014b or 2014a", in_quotes(name)));
}

DialectSigns dialect_signs(const TraceLine& line) {
  const ActionSyntax& syntax = *line.syntax;
  DialectSigns signs;
  if (!syntax.old_name.empty()) {
    signs.current_name = line.name == syntax.name;
    signs.old_name = !signs.current_name && line.name == syntax.old_name;
  }
  const std::size_t count = line.arguments.size();
  if (is_send_or_receive(syntax)) {
    signs.old_arguments = count == 2;
    signs.ambiguous = count == 3;
    signs.current_arguments = count >= 4;
  } else if (is_wait_or_test(syntax)) {
    signs.old_arguments = count == 0;
    signs.current_arguments = count >= 3;
  }
  return signs;
}

void DialectEvidence::add(const DialectSigns& signs, const std::string& file, std::int64_t line) {
  const auto note = [&](bool sign, std::optional<Place>& first) {
    if (sign && !first) first = Place{file, line};
  };
  note(signs.old_name, old_name_);
  note(signs.current_name, current_name_);
  note(signs.old_arguments, old_arguments_);
  note(signs.current_arguments, current_arguments_);
  note(signs.ambiguous, ambiguous_);
}

// Arguments weigh more than letter case. Where the signs of age are the weaker ones, their lines fail as bad lines.
Dialect DialectEvidence::verdict(const TraceOptions& options) const {
  if (current_arguments_ || (!old_name_ && !old_arguments_)) return Dialect::current;
  if (old_name_ && old_arguments_) return Dialect::b;
  if (current_name_ && old_name_ && ambiguous_) {
    throw InputError(*ambiguous_, text("this may be 'PEER TAG COUNT' or 'PEER COUNT TYPE', because {} has a name of "
                                       "today's dialect and {} an old one; choose with --dialect current or 2014b",
                                       to_string(*current_name_), to_string(*old_name_)));
  }
  if (current_name_) return Dialect::current;
  if (ambiguous_ && options.warn) {
    options.warn(text("{} is read as 'PEER COUNT TYPE', because {} is in an old dialect; --dialect overrides that",
                      to_string(*ambiguous_), to_string(old_name_ ? *old_name_ : *old_arguments_)));
  }
  return Dialect::b;
}

void normalise_arguments(TraceLine& line, Dialect dialect, int ranks) {
  const ActionSyntax& syntax = *line.syntax;
  if (dialect == Dialect::current) {
    if (syntax.collective == Collective::allgatherv) drop_current_displacements(line, ranks);
    return;
  }
  if (is_wait_or_test(syntax)) line.arguments.clear();
  if (is_send_or_receive(syntax)) {
    if (line.arguments.size() < 2) throw InputError(text("expected '{} PEER COUNT [TYPE]'", line.name));
    line.arguments.insert(line.arguments.begin() + 1, "0");
  }
  drop_old_displacements(line, dialect, ranks);
  replace_old_types(line, ranks);
}

}  // namespace ringside
