// PAT (parallel aggregated trees) does allgather and reduce_scatter in log2 N steps, for one GPU per node. In an
// allgather a GPU first sends its block half-way round, then two blocks a quarter of the way, and at last half of all
// blocks to its neighbour. Reduce_scatter takes the same steps in reverse. Each step is a role of its own, so that they
// work side by side on a long call. A role waits only for its peer's earlier step; its own GPU's ends at the same time.

#include <bit>

#include "schedules/nccl/pipeline.h"

namespace ringside {

int pat_steps(int members) { return std::bit_width(static_cast<unsigned>(members - 1)); }

Pipeline nccl_pat(const NcclLayout& layout, Collective collective) {
  const int gpus = layout.members;
  const int steps = pat_steps(gpus);
  Pipeline pipeline;
  for (int role = 0; role < (steps + 1) * gpus; ++role) pipeline.places.push_back(role % gpus);
  const bool gathering = collective == Collective::allgather;
  pipeline.schedule = [=](const Slicing& slicing) -> Schedule {
    return [=](const Call& /*call*/, const Turn& turn, Step& step) {
      StepMessages current;
      if (!find_step_messages(turn.number, slicing.chunks * slicing.slices, 0, current, step)) return false;
      const int number = turn.member / gpus;
      const int gpu = turn.member % gpus;
      const auto distance_in = [&](int which) { return 1 << (gathering ? steps - 1 - which : which); };
      if (current.send >= 0 && number < steps) {
        const int distance = distance_in(number);
        const int blocks = (gpus + distance - 1) / (2 * distance);
        step.send((number + 1) * gpus + (gpu + distance) % gpus, blocks * slicing.slice_bytes);
      }
      if (current.receive >= 0 && number > 0)
        step.receive((number - 1) * gpus + (gpu + gpus - distance_in(number - 1)) % gpus);
      return true;
    };
  };
  return pipeline;
}

}  // namespace ringside
