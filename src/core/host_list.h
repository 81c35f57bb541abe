#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace ringside {

constexpr std::size_t most_listed_hosts = 100'000;

/// The names in a list as Slurm and the parallel shells write it: "gpu[01-03,07],rack[1-2]n[1-4]". Throws an
/// InputError if it is malformed or too long.
std::vector<std::string> expand_host_list(std::string_view list);

}  // namespace ringside
