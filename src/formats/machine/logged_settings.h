#pragma once

#include <string>
#include <vector>

#include "hardware/spec.h"
#include "records/fact.h"

namespace ringside {

/// The RDMA stack, or the cloud's stand-in for one, that a log or a listing of ports names; empty if it names none.
/// Sockets are a fault on most machines, and so are never taken for the machine's own.
std::string stack_in(const std::vector<Fact>& facts);

/// NCCL's version, the GPUs per thread, and those variables that a healthy site may set. Variables that only take
/// something away, such as NCCL_P2P_DISABLE, are left out, so that their cost shows.
std::vector<Override> launch_settings_in(const std::vector<Fact>& facts);

}  // namespace ringside
