// Allgather and reduce_scatter through the NVLink switch of one node. In an allgather each GPU sends its block once,
// and the switch multicasts all N. In a reduce_scatter each GPU sends all N blocks, and gets the sum of its own.

#include "schedules/nccl/pipeline.h"

namespace ringside {

Pipeline nccl_nvls_blocks(const NcclLayout& layout, Collective collective) {
  const int gpus = layout.members;
  const int hub = 2 * gpus;
  Pipeline pipeline;
  for (int role = 0; role <= hub; ++role) pipeline.places.push_back(role < hub ? role % gpus : gpus);
  const bool gathering = collective == Collective::allgather;
  pipeline.schedule = [=](const Slicing& slicing) -> Schedule {
    return [=](const Call& /*call*/, const Turn& turn, Step& step) {
      StepMessages current;
      if (!find_step_messages(turn.number, slicing.chunks * slicing.slices, 0, current, step)) return false;
      if (turn.member < gpus && current.send >= 0) step.send(hub, (gathering ? 1 : gpus) * slicing.slice_bytes);
      if (turn.member >= gpus && turn.member < hub && current.receive >= 0) step.receive(hub);
      if (turn.member < hub) return true;
      for (int gpu = 0; gpu < gpus && current.send >= 0; ++gpu)
        step.send(gpus + gpu, (gathering ? gpus : 1) * slicing.slice_bytes);
      for (int gpu = 0; gpu < gpus && current.receive >= 0; ++gpu) step.receive(gpu);
      return true;
    };
  };
  return pipeline;
}

}  // namespace ringside
