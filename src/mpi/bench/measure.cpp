#include "mpi/bench/measure.h"

#include <array>
#include <chrono>

#include "core/text.h"
#include "mpi/bench/calls.h"
#include "mpi/bench/forcing.h"

namespace ringside::bench {
namespace {

/// This rank's seconds in each phase, summed over the calls.
struct Lap {
  std::vector<double> seconds;
  int status = MPI_SUCCESS;
};

Lap run_lap(const std::vector<Phase>& phases, int calls) {
  using Clock = std::chrono::steady_clock;
  Lap lap{.seconds = std::vector<double>(phases.size())};
  // A call without phases is timed as one loop, with no clock inside it.
  const int rounds = phases.size() == 1 ? 1 : calls;
  const int times = phases.size() == 1 ? calls : 1;
  Clock::time_point before = Clock::now();
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < phases.size() && lap.status == MPI_SUCCESS; ++i) {
      lap.status = phases[i].loop(times);
      const Clock::time_point after = Clock::now();
      lap.seconds[i] += std::chrono::duration<double>(after - before).count();
      before = after;
    }
  }
  return lap;
}

Timing over_ranks(double first, double steady) {
  struct Located {
    double seconds;
    int rank;
  };
  std::array<Located, 3> most = {{{first, world_rank()}, {-steady, world_rank()}, {steady, world_rank()}}};
  MPI_Allreduce(MPI_IN_PLACE, most.data(), most.size(), MPI_DOUBLE_INT, MPI_MAXLOC, MPI_COMM_WORLD);
  MPI_Allreduce(MPI_IN_PLACE, &steady, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return {.first = most[0].seconds,
          .min = -most[1].seconds,
          .mean = steady / world_size(),
          .max = most[2].seconds,
          .slowest_rank = most[2].rank};
}

/// The text of the lowest rank that has one.
std::string shared_text(std::string own) {
  int teller = own.empty() ? world_size() : world_rank();
  MPI_Allreduce(MPI_IN_PLACE, &teller, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
  if (teller == world_size()) return "";
  own.resize(MPI_MAX_ERROR_STRING);
  MPI_Bcast(own.data(), MPI_MAX_ERROR_STRING, MPI_CHAR, teller, MPI_COMM_WORLD);
  return own.substr(0, own.find('\0'));
}

std::string refusal_of(int status) {
  if (status == MPI_SUCCESS) return "";
  std::array<char, MPI_MAX_ERROR_STRING> message{};
  int length = 0;
  MPI_Error_string(status, message.data(), &length);
  // MPICH prints a stack of calls, with the cause last.
  return text("the library refuses it ({})", split(trim(message.data()), '\n').back());
}

}  // namespace

Measurement measure(const Series& series, const Group& group, std::size_t count, const Options& options) {
  const Role role{series.collective, group.members, group.member, count};
  Payload payload(role, options);
  const std::vector<Phase> phases = series.emulation.empty()
                                        ? std::vector<Phase>{{"", native_call(role, group, payload, options)}}
                                        : emulated_call(role, group, payload, options);
  Measurement row;
  Forcing forcing(series.collective, series.algorithm);
  // Only the calls under test are forced; the barriers and the statistics around them are not.
  const auto lap = [&](int calls) {
    MPI_Barrier(MPI_COMM_WORLD);
    forcing.begin();
    Lap result = run_lap(phases, calls);
    forcing.end();
    return result;
  };

  payload.spoil_output();
  const Lap first = lap(1);
  const bool communicates = group.size() > 1 && (count > 0 || series.collective == Collective::barrier);
  row.refusal = shared_text(first.status == MPI_SUCCESS && communicates ? forcing.doubt() : refusal_of(first.status));
  if (!row.refusal.empty()) return row;
  if (series.emulation.empty() && communicates) row.algorithm = forcing.algorithm_that_ran();
  std::int64_t wrong = options.validate ? payload.count_wrong() : 0;

  payload.spoil_output();
  const Lap warmup = lap(options.warmups);
  const Lap steady = lap(options.iterations);
  // Among other things this waits for all ranks, so that validation can't disturb a rank that is still timing.
  row.refusal = shared_text(refusal_of(warmup.status != MPI_SUCCESS ? warmup.status : steady.status));
  if (options.validate) {
    wrong = std::max(wrong, payload.count_wrong());
    MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    row.wrong = wrong;
  }

  const double trips = series.collective == Collective::pingpong ? 2 : 1;
  double first_seconds = 0;
  double steady_seconds = 0;
  for (std::size_t i = 0; i < phases.size(); ++i) {
    first_seconds += first.seconds[i];
    steady_seconds += steady.seconds[i] / options.iterations;
    if (phases.size() == 1) continue;
    row.phases.push_back(over_ranks(first.seconds[i], steady.seconds[i] / options.iterations));
    row.phases.back().phase = phases[i].name;
  }
  row.whole = over_ranks(first_seconds / trips, steady_seconds / trips);
  return row;
}

}  // namespace ringside::bench
