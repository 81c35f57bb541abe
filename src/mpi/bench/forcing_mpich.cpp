// MPICH doesn't say which algorithm ran. So everything that could replace the forced one is switched off and read back:
// the device's own collectives, and the silent fallback, which becomes an error.
#include <algorithm>

#include "core/error.h"
#include "core/mpi_call.h"
#include "core/text.h"
#include "mpi/bench/forcing.h"

namespace ringside::bench {
namespace {

Variable algorithm_variable(Collective collective) { return find_variable(mpich_algorithm_variable(collective)); }

/// A description lists the values in order, as lines of "name - meaning", but MPICH 4.0 drops the line breaks. So a
/// name may be glued to the last word of the line before.
std::string without_glued_word(std::string_view word) {
  for (const std::string_view ending :
       {"algorithms.", "algorithm", "collectives", "user.", "error", "Allgather", "Tree", "Ring", ")"}) {
    const std::size_t at = word.rfind(ending);
    if (at != std::string_view::npos && at + ending.size() < word.size())
      return std::string(word.substr(at + ending.size()));
  }
  return std::string(word);
}

std::vector<std::string> value_names(const Variable& variable) {
  const std::vector<std::string_view> words = split_blanks(variable.description);
  std::vector<std::string> names;
  for (std::size_t i = 1; i < words.size(); ++i) {
    if (words[i] == "-") names.push_back(without_glued_word(words[i - 1]));
  }
  return names;
}

}  // namespace

void prepare_forcing() {}

std::vector<std::string> algorithms_for(Collective collective) {
  std::vector<std::string> names = value_names(algorithm_variable(collective));
  std::erase(names, "auto");
  // MPICH 4.0 crashes when this is forced on three ranks or more.
  if (collective == Collective::scan) std::erase(names, "smp");
  return names;
}

Group make_forced_group(const std::string& name, const Options& options, Collective /*collective*/,
                        const std::string& /*algorithm*/) {
  return make_group(name, options);
}

Forcing::Forcing(Collective collective, std::string algorithm)
    : collective_(collective), algorithm_(std::move(algorithm)) {
  if (algorithm_ == "default") return;
  const auto set = [&](const Variable& variable, const std::string& value) {
    const std::vector<std::string> names = value_names(variable);
    const auto found = std::find(names.begin(), names.end(), value);
    if (found == names.end()) throw InputError(text("this MPI has no value '{}' for {}", value, variable.name));
    settings_.push_back({variable, static_cast<int>(found - names.begin()), read_variable(variable)});
  };
  set(algorithm_variable(collective_), algorithm_);
  set(find_variable("MPIR_CVAR_DEVICE_COLLECTIVES"), "none");
  set(find_variable("MPIR_CVAR_COLLECTIVE_FALLBACK"), "error");
}

void Forcing::begin() {
  for (const Setting& setting : settings_) write_variable(setting.variable, setting.forced);
}

void Forcing::end() {
  for (const Setting& setting : settings_) write_variable(setting.variable, setting.usual);
}

std::string Forcing::doubt() const { return ""; }

std::string Forcing::algorithm_that_ran() const { return settings_.empty() ? "" : algorithm_; }

}  // namespace ringside::bench
