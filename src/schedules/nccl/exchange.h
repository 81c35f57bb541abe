#pragma once

#include "schedules/schedule.h"

namespace ringside {

/// Whether NCCL's users build the collective from one group of sends and receives: alltoall, sendrecv, gather, scatter.
bool is_nccl_exchange(Collective collective);

/// Alltoall has a lane for each distance between members, as NCCL has a round for each. The others have one lane.
int nccl_exchange_lanes(const Call& call);

/// The one step of such a collective. Every message is `call.bytes()` long.
bool nccl_exchange(const Call& call, const Turn& turn, Step& step);

}  // namespace ringside
