#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hardware/machine.h"

namespace ringside {

/// What both directions of a link are called together: "node3.nic0" for "node3.nic0.out", "a-b" for "a->b".
std::string cable_name(std::string_view link_name);

struct NamedLink {
  LinkId link = 0;
  std::optional<std::int64_t> cable;  // if only this one of a pooled link's cables is meant
};

/// The links that each lower-case name stands for, in one pass over the machine: one direction of a link, a cable, or a
/// bundle of cables.
std::vector<std::vector<NamedLink>> find_links(const Machine& machine, const std::vector<std::string>& names);

/// One name of each kind, for a message.
std::string example_link_names(const Machine& machine);

}  // namespace ringside
