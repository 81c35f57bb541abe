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

/// Each once, in the order of people's counting: gpu9 comes before gpu10.
std::vector<std::string> in_host_order(std::vector<std::string> hosts);
/// The inverse of expand_host_list, which keeps the order. Only a name's last number makes a range, as every version
/// of Slurm reads that.
std::string compact_host_list(const std::vector<std::string>& hosts);

}  // namespace ringside
