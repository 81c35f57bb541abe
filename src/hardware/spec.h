#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"
#include "hardware/machine.h"

namespace ringside {

/// One value of a machine file, as it was typed.
struct Setting {
  std::string path;   // "constants.nics", "levels.fabric.topology", "software.call_overhead"
  std::string value;  // with its unit, or the name of a constant; the items of a list are joined by commas
  Place place;
  std::string source;     // where the value comes from
  std::string datasheet;  // the value before any measurement was seen, if it differs
  std::string least;      // with `most`, the physical range within which fit may move the value
  std::string most;
  std::string part_value;   // as a part of the catalogue gave it; empty for the machine's own values
  bool overridden = false;  // by apply()

  bool is_inherited() const { return !part_value.empty() && value == part_value; }
};

struct Catalogue;

/// A machine as its file describes it: small, and cheap to copy and to edit.
/// Something in the dumps of a machine that may be a fault, and would then make it expect too little.
struct MachineDoubt {
  std::string message;
  std::string next_step;
  std::string key;           // setting it settles the doubt
  bool across_nodes = true;  // only such jobs are affected
};

struct MachineSpec {
  std::string file;
  std::vector<Setting> settings;              // in the file's order, which is also that of the levels
  const Catalogue& (*catalogue)() = nullptr;  // a function, so that it is read only if a part is named
  std::vector<std::string> notes;  // of a machine that was made from dumps: what was read, and what was assumed
  std::vector<MachineDoubt> doubts;

  /// By its exact path; null if there is none.
  const Setting* find(std::string_view path) const;
  Setting* find(std::string_view path);
  /// The setting that gives `path` its value: the constant that it names, or itself.
  const Setting* resolve(std::string_view path) const;
  std::vector<std::string> level_names() const;
};

/// KEY=VALUE, as --set takes it.
struct Override {
  std::string key;
  std::string value;
};

/// The path that `key` stands for: a constant's name, a dotted path, or the end of exactly one path, such as `nodes`,
/// `fabric.topology` or `dead_link`. Throws an InputError with a suggestion.
std::string path_of(const MachineSpec& spec, std::string_view key);

/// Sets a value, except that faults add up. Values are checked when the machine is built.
void apply(MachineSpec& spec, const Override& change);

/// Takes time in proportion to the number of links: some milliseconds for 100,000 GPUs.
Machine build_machine(const MachineSpec& spec);

}  // namespace ringside
