#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdio>
#include <cstdlib>

#include "core/error.h"
#include "core/text.h"
#include "core/units.h"
#include "core/version.h"
#include "mpi/bench/calls.h"
#include "mpi/bench/forcing.h"
#include "mpi/bench/measure.h"

namespace ringside::bench {
namespace {

void print(const std::string& lines) {
  if (world_rank() != 0) return;
  if (std::fputs(lines.c_str(), stdout) < 0 || std::fflush(stdout) != 0) throw InputError("can't write the output");
}

std::string library_name() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> name{};
  int length = 0;
  MPI_Get_library_version(name.data(), &length);
  const std::string_view whole = name.data();
  std::vector<std::string> words;
  for (const std::string_view word : split_blanks(whole.substr(0, whole.find_first_of(",\n")))) {
    if (word != "Version:") words.emplace_back(word);
  }
  return join(words, " ");
}

/// Under the launcher of another MPI, each process is a world of its own and would print plausible results.
void refuse_running_alone() {
  for (const char* const name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    const char* const value = std::getenv(name);
    if (value == nullptr) continue;
    if (world_size() > 1 || to_integer(value).value_or(1) == 1) return;
    throw InputError(
        text("{} is {}, but this process is alone in its MPI job; use the launcher of {}, or give srun "
             "--mpi=pmix for Open MPI and --mpi=pmi2 for MPICH",
             name, value, library_name()));
  }
}

std::size_t blocks_of(const Series& series) { return size_is_sum_of_blocks(series.collective) ? series.ranks : 1; }

/// The elements in a block, for each size that gives a new whole number of them.
std::vector<std::size_t> counts_of(const Series& series, const Options& options) {
  if (series.collective == Collective::barrier) return {0};
  const std::size_t smallest = blocks_of(series) * width_of(options.element);
  std::vector<std::size_t> counts;
  for (const std::uint64_t size : options.sizes) {
    if (size / width_of(options.element) > INT_MAX) {
      throw InputError(text("{} is more than MPI's {} elements; lower the size or give -d double", format_bytes(size),
                            with_commas(INT_MAX)));
    }
    const std::size_t count = size / smallest;
    if ((count > 0 || size == 0) && (counts.empty() || counts.back() != count)) counts.push_back(count);
  }
  if (counts.empty()) {
    throw InputError(text("{} on {} needs a size of at least {}", name_of(series.collective),
                          counted(series.ranks, "rank"), smallest));
  }
  return counts;
}

std::vector<std::string> algorithms_to_run(Collective collective, const Options& options) {
  if (!options.forces()) return options.algorithms;
  std::vector<std::string> offered = algorithms_for(collective);
  offered.insert(offered.begin(), "default");
  if (options.algorithms == std::vector<std::string>{"all"}) return offered;
  for (const std::string& name : options.algorithms) {
    if (std::find(offered.begin(), offered.end(), name) != offered.end()) continue;
    throw InputError(text("{} has no algorithm {} for {} that can be forced here; it offers: {}", library_name(),
                          in_quotes(name), name_of(collective), join(offered, ", ")));
  }
  return options.algorithms;
}

/// Everything that is to be timed. All bad usage is found here, before the first measurement.
std::vector<Series> plan_series(const Options& options) {
  const std::int64_t grid_ranks = std::int64_t{options.grid_rows} * options.grid_columns;
  if (grid_ranks != 0 && grid_ranks != world_size()) {
    throw InputError(text("--grid {}x{} needs {}, but the job has {}", options.grid_rows, options.grid_columns,
                          counted(grid_ranks, "rank"), world_size()));
  }
  std::vector<Series> all;
  for (const Collective collective : options.collectives) {
    if (collective == Collective::hypercube) throw InputError("hypercube is nccl-tests' own; MPI's is allgather");
    for (const std::string& group : options.groups) {
      const int ranks = group_size(group, options);
      if (options.root >= ranks)
        throw InputError(text("-r is {}, but the {} has {}", options.root, group, counted(ranks, "rank")));
      if (collective == Collective::pingpong && ranks != 2) {
        throw InputError(text("pingpong needs groups of 2 ranks, but the {} has {}; --grid Nx2 --group row makes pairs",
                              group, ranks));
      }
      for (const std::string& algorithm : algorithms_to_run(collective, options))
        all.push_back({collective, group, ranks, algorithm});
      counts_of(all.back(), options);
      const std::string emulation = emulation_of(collective, group);
      if (options.emulate && !emulation.empty()) all.push_back({collective, group, ranks, "default", emulation});
    }
  }
  if (options.emulate && std::all_of(all.begin(), all.end(), [](const Series& one) { return one.emulation.empty(); })) {
    throw InputError("--emulate needs allreduce, or allgather on the rows or columns of a --grid");
  }
  return all;
}

/// False if the data was wrong, or if an algorithm that was asked for by name didn't run.
bool run_series(Series& series, const Options& options) {
  const bool trying = options.algorithms.front() == "all" && series.algorithm != "default";
  Group group = make_forced_group(series.group, options, series.collective, series.algorithm);
  print(series_heading(series));
  bool good = true;
  std::string last_refusal;
  for (int cycle = 0; cycle < options.cycles; ++cycle) {
    for (const std::size_t count : counts_of(series, options)) {
      Measurement row = measure(series, group, count, options);
      row.bytes = count * blocks_of(series) * width_of(options.element);
      if (row.refusal.empty()) {
        print(row_lines(series, row, options.average));
        good = good && row.wrong.value_or(0) == 0;
        series.rows.push_back(row);
      } else if (row.refusal != last_refusal) {
        print(text("# {}: {} from {} bytes: {}\n", trying ? "skipped" : "error", series.algorithm, row.bytes,
                   row.refusal));
        good = good && trying;
      }
      last_refusal = row.refusal;
    }
  }
  print(text("# end: {}\n", good ? "ok" : "failed"));
  MPI_Comm_free(&group.communicator);
  return good;
}

int run_all(std::vector<Series> all, const Options& options) {
  print(job_heading(options, library_name(), gather_hosts()) + environment_lines(environ));
  int failed = 0;
  for (Series& series : all) failed += run_series(series, options) ? 0 : 1;
  print(comparison_lines(all, options.average) + "# finished\n");
  if (failed > 0 && world_rank() == 0)
    std::fprintf(stderr, "ringside-bench: %s failed\n", counted(failed, "run").c_str());
  return failed > 0 ? 1 : 0;
}

}  // namespace
}  // namespace ringside::bench

int main(int argc, char** argv) {
  using namespace ringside;
  using namespace ringside::bench;
  Options options;
  std::string bad_usage;
  try {
    options = parse_options(argc, argv);
  } catch (const InputError& error) {
    bad_usage = error.what();
  }
  if (options.help || options.version) {
    std::fputs((options.help ? std::string(usage()) : text("ringside-bench {}\n", version())).c_str(), stdout);
    return 0;
  }
  if (options.forces()) prepare_forcing();
  int threading = 0;
  if (options.forces()) MPI_T_init_thread(MPI_THREAD_SINGLE, &threading);
  MPI_Init(&argc, &argv);
  std::vector<Series> all;
  try {
    refuse_running_alone();
    if (bad_usage.empty()) all = plan_series(options);
  } catch (const InputError& error) {
    bad_usage = error.what();
  }
  int status = 2;
  try {
    if (bad_usage.empty())
      status = run_all(all, options);
    else if (world_rank() == 0)
      std::fprintf(stderr, "ringside-bench: %s\n", bad_usage.c_str());
  } catch (const std::exception& error) {
    // The other ranks may be waiting for this one.
    const bool memory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
    std::fprintf(stderr, "ringside-bench: rank %d: %s\n", world_rank(),
                 memory ? "out of memory; lower -e" : error.what());
    MPI_Abort(MPI_COMM_WORLD, status);
  }
  MPI_Finalize();
  return status;
}
