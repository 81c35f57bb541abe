#include "mpi/bench/options.h"

#include <getopt.h>

#include <algorithm>
#include <array>
#include <climits>

#include "core/error.h"
#include "core/text.h"
#include "core/units.h"

namespace ringside::bench {
namespace {

const std::vector<std::string> element_names = {"int8",  "uint8",  "int32", "uint32",
                                                "int64", "uint64", "float", "double"};
const std::vector<std::string> reduction_names = {"sum", "prod", "min", "max"};
constexpr std::size_t most_sizes = 100'000;

// The long names that have a letter are nccl-tests' own.
enum LongOnly : int { sizes_flag = 256, grid_flag, group_flag, algorithm_flag, emulate_flag, version_flag };
constexpr const char* letters = ":b:e:i:f:n:w:N:c:d:o:r:a:g:t:h";
constexpr auto flags = std::to_array<option>({{"minbytes", 1, nullptr, 'b'},
                                              {"maxbytes", 1, nullptr, 'e'},
                                              {"stepbytes", 1, nullptr, 'i'},
                                              {"stepfactor", 1, nullptr, 'f'},
                                              {"iters", 1, nullptr, 'n'},
                                              {"warmup_iters", 1, nullptr, 'w'},
                                              {"run_cycles", 1, nullptr, 'N'},
                                              {"check", 1, nullptr, 'c'},
                                              {"datatype", 1, nullptr, 'd'},
                                              {"op", 1, nullptr, 'o'},
                                              {"root", 1, nullptr, 'r'},
                                              {"average", 1, nullptr, 'a'},
                                              {"ngpus", 1, nullptr, 'g'},
                                              {"nthreads", 1, nullptr, 't'},
                                              {"help", 0, nullptr, 'h'},
                                              {"sizes", 1, nullptr, sizes_flag},
                                              {"grid", 1, nullptr, grid_flag},
                                              {"group", 1, nullptr, group_flag},
                                              {"algorithm", 1, nullptr, algorithm_flag},
                                              {"emulate", 0, nullptr, emulate_flag},
                                              {"version", 0, nullptr, version_flag},
                                              {}});

struct Sweep {
  std::optional<std::uint64_t> first;
  std::optional<std::uint64_t> last;
  std::uint64_t step = 0;
  int factor = 0;
};

int whole_number(std::string_view word, int least, int most = INT_MAX) {
  const std::optional<std::int64_t> number = to_integer(word);
  if (number && *number >= least && *number <= most) return static_cast<int>(*number);
  if (least == most) throw InputError(text("{} is not possible without GPUs; expected {}", in_quotes(word), least));
  throw InputError(text("found {}; expected a whole number from {} to {}", in_quotes(word), least, with_commas(most)));
}

std::size_t choice(std::string_view word, const std::vector<std::string>& known) {
  const auto found = std::find(known.begin(), known.end(), lower(word));
  if (found == known.end()) throw InputError(text("unknown value {}; {}", in_quotes(word), suggestion(word, known)));
  return found - known.begin();
}

std::vector<std::string> distinct_words(std::string_view list) {
  std::vector<std::string> words;
  for (const std::string_view word : split(list, ',')) {
    if (std::find(words.begin(), words.end(), lower(word)) == words.end()) words.push_back(lower(word));
  }
  return words;
}

void set_grid(Options& options, std::string_view value) {
  const std::string grid = lower(value);
  const std::vector<std::string_view> sides = split(grid, 'x');
  if (sides.size() != 2) throw InputError(text("found {}; expected ROWSxCOLUMNS, such as 128x64", in_quotes(value)));
  options.grid_rows = whole_number(sides[0], 1, most_ranks);
  options.grid_columns = whole_number(sides[1], 1, most_ranks);
}

void set_flag(Options& options, Sweep& sweep, int flag, std::string_view value) {
  // clang-format off
  switch (flag) {
    case 'b': sweep.first = parse_size(value); break;
    case 'e': sweep.last = parse_size(value); break;
    case 'i': sweep.step = parse_size(value); break;
    case 'f': sweep.factor = whole_number(value, 1); break;
    case 'n': options.iterations = whole_number(value, 1); break;
    case 'w': options.warmups = whole_number(value, 0); break;
    case 'N': options.cycles = whole_number(value, 1); break;
    case 'c': options.validate = whole_number(value, 0) > 0; break;
    case 'd': options.element = static_cast<Element>(choice(value, element_names)); break;
    case 'o': options.reduction = static_cast<Reduction>(choice(value, reduction_names)); break;
    case 'r': options.root = whole_number(value, 0); break;
    case 'a': options.average = static_cast<Average>(whole_number(value, 1, 3)); break;
    case 'h': options.help = true; break;
    case sizes_flag: options.sizes = parse_sizes(value); break;
    case grid_flag: set_grid(options, value); break;
    case group_flag: options.groups = distinct_words(value); break;
    case algorithm_flag: options.algorithms = distinct_words(value); break;
    case emulate_flag: options.emulate = true; break;
    case version_flag: options.version = true; break;
    default: whole_number(value, 1, 1);  // -g and -t, so that a command line for nccl-tests can be reused
  }
  // clang-format on
}

std::vector<std::uint64_t> sizes_of(const Sweep& sweep) {
  constexpr std::uint64_t mebibyte = 1 << 20;
  const std::uint64_t first = sweep.first.value_or(std::min<std::uint64_t>(8, sweep.last.value_or(8)));
  const std::uint64_t last = sweep.last.value_or(std::max(first, mebibyte));
  if (first > last) throw InputError(text("-b is {} and -e is {}; expected the smaller size first", first, last));
  // As in nccl-tests, a factor above 1 wins over a step, and the step is 1 MiB unless given.
  const std::uint64_t factor = sweep.factor == 0 && sweep.step == 0 ? 2 : sweep.factor;
  const std::uint64_t step = sweep.step > 0 ? sweep.step : mebibyte;
  std::vector<std::uint64_t> sizes = {first};
  while (factor > 1 ? sizes.back() <= last / factor && last > 0 : last - sizes.back() >= step) {
    if (sizes.size() == most_sizes) throw InputError(text("more than {} sizes; raise -i", with_commas(most_sizes)));
    sizes.push_back(factor > 1 ? std::max<std::uint64_t>(1, sizes.back() * factor) : sizes.back() + step);
  }
  return sizes;
}

[[noreturn]] void refuse_flag(int flag, std::string_view word) {
  if (flag == ':') throw InputError(text("{} needs a value", in_quotes(word)));
  std::vector<std::string> known;
  for (const option& each : flags) {
    if (each.name != nullptr) known.push_back(text("--{}", each.name));
  }
  const std::string name = optopt > 0 && optopt < sizes_flag ? text("-{:c}", optopt) : std::string(word);
  throw InputError(text("unknown flag {}; {}", in_quotes(name), suggestion(name, known)));
}

void settle_groups(Options& options) {
  const bool grid = options.grid_rows > 0;
  if (options.groups.empty()) options.groups = distinct_words(grid ? "row,column,world" : "world");
  for (const std::string& group : options.groups) {
    at_place({"--group"}, [&] { return choice(group, {"row", "column", "world"}); });
    if (group != "world" && !grid) throw InputError(text("--group {} needs --grid ROWSxCOLUMNS", group));
  }
}

}  // namespace

Options parse_options(int argc, char** argv) {
  Options options;
  Sweep sweep;
  for (int flag = 0; (flag = getopt_long(argc, argv, letters, flags.data(), nullptr)) != -1;) {
    if (flag == '?' || flag == ':') refuse_flag(flag, argv[optind - 1]);
    const option& known = *std::find_if(flags.begin(), flags.end(), [&](const option& o) { return o.val == flag; });
    at_place({flag < sizes_flag ? text("-{:c}", flag) : text("--{}", known.name)},
             [&] { set_flag(options, sweep, flag, optarg == nullptr ? "" : optarg); });
  }
  if (options.help || options.version) return options;
  if (optind == argc) throw InputError("name a collective, such as allreduce; see 'ringside-bench --help'");
  for (int i = optind; i < argc; ++i) {
    for (const std::string_view name : split(argv[i], ',')) options.collectives.push_back(parse_collective(name));
  }
  if (options.sizes.empty()) {
    options.sizes = sizes_of(sweep);
  } else if (sweep.first || sweep.last || sweep.step > 0 || sweep.factor > 0) {
    throw InputError("give either --sizes or -b, -e, -f and -i");
  }
  settle_groups(options);
  return options;
}

std::string_view usage() {
  return R"(Time MPI's collectives on the world and on sub-communicators.
Usage: mpirun ... ringside-bench COLLECTIVE[,COLLECTIVE...] [OPTIONS]

Collectives: allreduce, allgather, reduce_scatter, alltoall, broadcast, reduce, gather, scatter, sendrecv, pingpong,
             barrier, scan, exscan, allgatherv, alltoallv, gatherv, scatterv

As in nccl-tests:
  -b, --minbytes SIZE     first size (8); a size is the whole buffer, not one rank's share
  -e, --maxbytes SIZE     last size (1M)
  -f, --stepfactor N      factor between sizes (2)
  -i, --stepbytes SIZE    step between sizes, in place of a factor
  -n, --iters N           timed calls per size (20)
  -w, --warmup_iters N    calls between the first one and the timed ones (5)
  -N, --run_cycles N      repeat the sweep, for several samples of each size (1)
  -c, --check 0|1         validate the data (1)
  -d, --datatype TYPE     int8, uint8, int32, uint32, int64, uint64, float or double (float)
  -o, --op OP             sum, prod, min or max (sum)
  -r, --root RANK         the root within each group (0)
  -a, --average 1|2|3     the time is the mean, minimum or maximum over the ranks (1)

Beyond it:
  --sizes LIST            1K,256K,64M or FIRST:LAST:FACTOR
  --grid ROWSxCOLUMNS     arrange the ranks in a grid; a row's ranks are consecutive
  --group LIST            of row, column and world; all rows, or all columns, run at once (all three with a grid)
  --algorithm LIST        force these algorithms in turn; 'default' is the library's choice, and 'all' tries each
  --emulate               also time allreduce as reduce and broadcast, and a group's allgather through the world

Example:
  mpirun -np 2 ringside-bench allreduce -b 1K -e 1M -f 4 --algorithm all --emulate
)";
}

std::string_view name_of(Element element) { return element_names.at(static_cast<std::size_t>(element)); }
std::string_view name_of(Reduction reduction) { return reduction_names.at(static_cast<std::size_t>(reduction)); }
std::string_view name_of(Average average) {
  return std::array{"", "mean", "min", "max"}.at(static_cast<std::size_t>(average));
}

}  // namespace ringside::bench
