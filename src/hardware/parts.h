#pragma once

#include <map>
#include <string>
#include <vector>

#include "hardware/spec.h"

namespace ringside {

/// An entry of the catalogue: values that a machine takes over by naming it.
struct Part {
  std::string name;
  std::vector<Setting> settings;
  std::vector<Setting> before_hopper;  // these come first on older GPUs
  double nvlink_shares = 1;            // of a board: the equal parts into which it divides a GPU's NVLink or xGMI
};

/// By the key that names them: gpu, board, nic, stack and nccl.generation.
struct Catalogue {
  std::map<std::string, std::vector<Part>, std::less<>> parts;
};

bool names_part(std::string_view path);

/// Gives the machine the values of the parts that it names, where it has none of its own.
void inherit_parts(MachineSpec& spec);
/// After `path` was set to another part: that one's values replace the file's, though not those set by apply().
void exchange_part(MachineSpec& spec, const std::string& path);

}  // namespace ringside
