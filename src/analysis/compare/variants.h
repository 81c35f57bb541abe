#pragma once

#include <string>
#include <vector>

#include "formats/logs/logs.h"

namespace ringside {

struct VariantLogs {
  std::string name;
  std::string reference;  // another variant's name; empty for one that is compared with none
  Logs logs;              // without the labels that named it and its reference
};

/// In the order of the files. The arguments are those of compare_variants.
std::vector<VariantLogs> split_variants(const Logs& logs, const std::string& by, const std::string& reference);

}  // namespace ringside
