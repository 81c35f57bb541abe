#pragma once

#include <optional>

#include "formats/trace/syntax.h"
#include "formats/trace/trace_files.h"

namespace ringside {

/// What one line says about its trace's dialect.
struct DialectSigns {
  bool old_name = false;
  bool current_name = false;
  bool old_arguments = false;
  bool current_arguments = false;
  bool ambiguous = false;  // a send or receive that is valid either way, with different meanings
};

/// Needs the arguments of sends, receives, waits and tests alone.
DialectSigns dialect_signs(const TraceLine& line);

/// Weighs the signs of a whole trace.
class DialectEvidence {
 public:
  void add(const DialectSigns& signs, const std::string& file, std::int64_t line);
  /// Never Dialect::a, because Dialect::b recognises displacements line by line. Throws where the signs conflict.
  Dialect verdict(const TraceOptions& options) const;

 private:
  // The first line with each sign.
  std::optional<Place> old_name_;
  std::optional<Place> current_name_;
  std::optional<Place> old_arguments_;
  std::optional<Place> current_arguments_;
  std::optional<Place> ambiguous_;
};

/// Rewrites the arguments as the line's syntax lists them: adds tags, and drops displacements and the type codes that
/// stand for the default type. The old waits and tests are left without arguments.
void normalise_arguments(TraceLine& line, Dialect dialect, int ranks);

/// Stands in for a type that was left out.
constexpr std::string_view default_type_word = "default";

}  // namespace ringside
