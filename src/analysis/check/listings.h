#pragma once

#include <vector>

#include "records/run.h"

namespace ringside {

/// The subject of the Topic::note that a run gets where a listing was left out, being another host's.
constexpr const char* foreign_listing_note = "foreign listing";

/// Whether the evidence is nothing but the output of ibstat or ibstatus.
bool is_port_listing(const Run& evidence);
/// ibstat names no host. A listing whose prefixes, headings or path do is for those hosts' runs; any other stands for
/// every node.
void lend_ports(Run listing, std::vector<Run>& runs);

}  // namespace ringside
