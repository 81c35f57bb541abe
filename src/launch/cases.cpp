#include "launch/cases.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "core/text.h"
#include "formats/plans/values.h"
#include "launch/commands.h"
#include "records/secrets.h"

namespace ringside {
namespace {

/// In the largest binary unit that divides it, as nccl-tests reads sizes.
std::string size_argument(std::uint64_t bytes) {
  std::size_t unit = 0;
  for (; bytes != 0 && bytes % 1024 == 0 && unit < 3; ++unit) bytes /= 1024;
  return std::to_string(bytes) + (unit == 0 ? "" : std::string(1, "KMG"[unit - 1]));
}

/// OSU lowers its largest size to fit into 512 MiB, and still ends as if all were well. 0 where that is enough.
std::uint64_t osu_memory_limit(const Plan& plan, Collective collective, int ranks) {
  constexpr std::uint64_t usual_limit = std::uint64_t{512} << 20;
  constexpr std::uint64_t usual_last_size = std::uint64_t{1} << 20;
  constexpr std::uint64_t largest_limit = std::uint64_t{1} << 62;
  if (collective == Collective::barrier || collective == Collective::pingpong || has_option(plan.arguments, "M") ||
      has_option(plan.arguments, "mem-limit"))
    return 0;
  const std::uint64_t blocks = size_is_sum_of_blocks(collective) ? ranks : 1;
  const std::uint64_t bytes =
      std::min(plan.sizes ? plan.sizes->last : usual_last_size, largest_limit / blocks) * blocks;
  return bytes > usual_limit ? bytes : 0;
}

/// nccl-tests doubles the size of its warm-up from the first one, and so never gets beyond 0.
void refuse_size_zero(const std::vector<std::string>& arguments) {
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string joined = text("{} {} ", arguments[i], i + 1 < arguments.size() ? arguments[i + 1] : "");
    for (const char* zero : {"-b 0 ", "-b0 ", "--minbytes 0 ", "--minbytes=0 "}) {
      if (joined.starts_with(zero))
        throw InputError("the arguments begin the sweep at a size of 0, with which nccl-tests never ends");
    }
  }
}

std::vector<std::string> benchmark_arguments(const Plan& plan, Collective collective, int ranks) {
  std::vector<std::string> words;
  const auto add = [&](const char* flag, const std::string& value) { words.insert(words.end(), {flag, value}); };
  const bool osu = plan.benchmark == Benchmark::osu;
  if (plan.benchmark == Benchmark::ringside_bench) words.emplace_back(name_of(collective));
  if (plan.sizes && osu && collective != Collective::barrier)
    add("-m", text("{}:{}", plan.sizes->first, plan.sizes->last));
  if (const std::uint64_t limit = osu ? osu_memory_limit(plan, collective, ranks) : 0; limit > 0)
    add("-M", std::to_string(limit));
  if (plan.sizes && !osu) {
    add("-b", size_argument(std::max<std::uint64_t>(plan.sizes->first, uses_gpus(plan.benchmark) ? 1 : 0)));
    add("-e", size_argument(plan.sizes->last));
    add("-f", std::to_string(plan.sizes->factor));
  }
  const bool own_gpu_count = has_option(plan.arguments, "g") || has_option(plan.arguments, "ngpus");
  if (uses_gpus(plan.benchmark) && !own_gpu_count) add("-g", std::to_string(plan.gpus_per_rank));
  if (plan.warmup) add(osu ? "-x" : "-w", std::to_string(*plan.warmup));
  if (plan.iterations) add(osu ? "-i" : "-n", std::to_string(*plan.iterations));
  words.insert(words.end(), plan.arguments.begin(), plan.arguments.end());
  return words;
}

Case basic_case(const Plan& plan, const Site& site, const PlanTopology& topology, const PlanTest& test) {
  Case one{.label = text("{}, {}", topology.label, name_of(test.collective)),
           .topology = topology.label,
           .collective = test.collective,
           .nodes = topology.nodes,
           .ranks_per_node = topology.ranks_per_node,
           .gpus_per_rank = plan.gpus_per_rank,
           .environment = overlaid(plan.environment, topology.environment),
           .program = test.program.empty() ? site.own_benchmark : test.program,
           .arguments = benchmark_arguments(plan, test.collective, topology.nodes * topology.ranks_per_node)};
  one.id = text("{}x{}_{}", one.nodes, one.ranks() / one.nodes, name_of(test.collective));
  if (!plan.hosts.empty()) one.hosts.assign(plan.hosts.begin(), plan.hosts.begin() + topology.nodes);
  const auto& special = topology.collective_environment;
  if (special.contains(test.collective)) one.environment = overlaid(one.environment, special.at(test.collective));
  if (topology.thresholds.contains(test.collective)) one.threshold = topology.thresholds.at(test.collective);
  return one;
}

/// From here on, only the commands hold the plan's secrets.
void add_commands(Case& one, const Plan& plan, const Site& site, const Secrets& secrets) {
  one.environment = with_library_path(one.environment, plan, site);
  if (uses_gpus(plan.benchmark)) at_place({plan.file}, [&] { refuse_size_zero(one.arguments); });
  one.command = at_place({plan.file}, [&] { return launch_command(one, plan, site); });
  one.busy_commands = busy_commands(one, plan, site);
  one.command_text = secrets.shell_line(one.command);
  for (const CommandLine& busy : one.busy_commands) one.busy_command_texts.push_back(secrets.shell_line(busy));
  // The case is judged by what its ranks get, whichever key of the plan says so.
  for (const auto* options : {&plan.launcher_options, &std::as_const(one.variant.launcher_options)})
    one.environment = overlaid(one.environment, variables_set_by(*options));
  if (uses_gpus(plan.benchmark)) one.gpus_per_rank = gpus_per_process(one.arguments, one.gpus_per_rank);
  secrets.hide_in(one);
}

Case variant_case(Case one, const PlanVariant& variant, const std::string& suffix, bool only_subject) {
  one.variant = variant;
  one.id = (only_subject ? "" : one.id + "_") + file_name_part(variant.name);
  one.label = text("{}{}, {}", only_subject ? "" : one.label + ", ", variant.name, suffix);
  one.environment = overlaid(one.environment, variant.environment);
  one.arguments.insert(one.arguments.end(), variant.arguments.begin(), variant.arguments.end());
  return one;
}

/// What makes the library say which transport and algorithm it chose.
Environment debug_variables(const Plan& plan, const Site& site) {
  if (uses_gpus(plan.benchmark)) return {{"NCCL_DEBUG", "INFO"}, {"NCCL_DEBUG_SUBSYS", "INIT,ENV,GRAPH,TUNING,NET"}};
  if (site.launcher == Launcher::mpich) return {{"MPIR_CVAR_DEBUG_SUMMARY", "1"}};
  return {{"OMPI_MCA_pml_base_verbose", "10"}, {"OMPI_MCA_btl_base_verbose", "30"}};
}

Case debug_case(Case one, const Plan& plan, const Site& site) {
  one.debug = true;
  one.id += "_debug";
  one.threshold = {};
  one.environment = overlaid(overlaid(one.environment, debug_variables(plan, site)), plan.debug.environment);
  // The last of a repeated flag counts. The log needs each size only once.
  const bool osu = plan.benchmark == Benchmark::osu;
  one.arguments.insert(one.arguments.end(), {osu ? "-x" : "-w", "0", osu ? "-i" : "-n", "1"});
  one.arguments.insert(one.arguments.end(), plan.debug.arguments.begin(), plan.debug.arguments.end());
  return one;
}

/// Every other pass runs backwards, so that a drift over time weighs on all variants alike.
std::vector<Case> experiment_cases(const std::vector<Case>& subjects, const Plan& plan, const Site& site) {
  std::vector<Case> cases;
  for (const Case& subject : subjects) {
    for (int replicate = 1; replicate <= plan.replicates; ++replicate) {
      for (const PlanVariant& variant : plan.variants) {
        Case& one =
            cases.emplace_back(variant_case(subject, variant, text("replicate {}", replicate), subjects.size() == 1));
        one.replicate = replicate;
        one.id += text("_r{}", replicate);
      }
      if (replicate % 2 == 0) std::reverse(cases.end() - std::ssize(plan.variants), cases.end());
    }
  }
  if (!plan.debug.enabled) return cases;
  for (const Case& subject : subjects) {
    for (const PlanVariant& variant : plan.variants) {
      cases.push_back(debug_case(variant_case(subject, variant, "debug run", subjects.size() == 1), plan, site));
    }
  }
  return cases;
}

/// Each host alone, then a round-robin tournament. One seat stays put; with an odd count it is empty.
std::vector<Case> first_scan_cases(const Plan& plan, const Site& site) {
  const std::size_t hosts = plan.hosts.size();
  const std::size_t turning = hosts - 1 + hosts % 2;
  std::vector<Case> cases;
  cases.reserve(hosts);
  for (std::size_t host = 0; host < hosts; ++host) cases.push_back(scan_case(plan, site, {host}, 1));
  for (std::size_t turn = 0; turn < std::min<std::size_t>(turning, plan.scan.rounds); ++turn) {
    for (std::size_t seat = 0; seat <= turning / 2; ++seat) {
      const std::size_t first = (turn + seat) % turning;
      const std::size_t second = seat == 0 ? turning : (turn + turning - seat) % turning;
      if (second == hosts) continue;
      cases.push_back(
          scan_case(plan, site, {std::min(first, second), std::max(first, second)}, static_cast<int>(turn) + 2));
    }
  }
  return cases;
}

/// A topology of one node is for each host that can take it. Those after the first come last, so that the other cases
/// have the same numbers however many hosts there are.
void add_other_hosts_alone(std::vector<Case>& cases, const Plan& plan, const Site& site) {
  const std::vector<Case> of_first_hosts = cases;
  for (const Case& first : of_first_hosts) {
    for (std::size_t number = 1; number < plan.hosts.size() && first.nodes == 1; ++number) {
      const PlanHost& host = plan.hosts[number];
      const bool fits = plan.oversubscribe || first.ranks_per_node <= host.slots.value_or(first.ranks_per_node);
      if (!fits || (site.launcher == Launcher::local && !is_this_machine(host))) continue;
      if (cases.size() == most_plan_cases) {
        throw InputError({plan.file}, text("with each host alone, the plan has more than the limit of {} cases",
                                           with_commas(most_plan_cases)));
      }
      Case& one = cases.emplace_back(first);
      one.hosts = {host};
      one.id += text("_{}-{}", number + 1, file_name_part(host.name));
      one.label += " on " + host.name;
    }
  }
}

/// The numbers count among the devices that the plan's variables leave.
void confine_to_gpus(const std::vector<int>& gpus, Plan& plan, PlanTopology& topology) {
  const char* const variable = devices_variable(plan.benchmark);
  const std::string typed = variable_in(overlaid(plan.environment, topology.environment), variable).value_or("");
  const std::vector<std::string_view> left = split(typed, ',');
  std::vector<std::string> devices;
  devices.reserve(gpus.size());
  for (const int gpu : gpus)
    devices.push_back(!typed.empty() && gpu < std::ssize(left) ? std::string(left[gpu]) : std::to_string(gpu));
  topology.environment = overlaid(topology.environment, {{variable, join(devices, ",")}});
  topology.ranks_per_node = static_cast<int>(gpus.size());
  plan.ranks_per_node *= std::exchange(plan.gpus_per_rank, 1);
}

void name_stage_case(Case& one, const stages::Trial& trial) {
  const std::string& first = one.hosts.front().name;
  one.id = text("round{:02}_{}_{}-{}", one.round, one.topology, trial.hosts.front() + 1, file_name_part(first));
  std::string hosts = first;
  if (one.nodes > 1) hosts += " + " + (one.nodes == 2 ? one.hosts.back().name : text("{} more", one.nodes - 1));
  if (!one.gpus.empty()) {
    one.id += text("_gpu{}", one.gpus.front());
    hosts += text(", {} {}", one.nodes == 1 ? "GPUs" : "rail", as_ranges(one.gpus));
  }
  const char* const purpose =
      one.cycles == stages::timing_cycles ? " (timing a sweep)" : (one.retest ? " (retest)" : "");
  one.label = text("{}: {}, {}{}", one.topology, hosts, name_of(one.collective), purpose);
}

}  // namespace

std::string file_name_part(std::string_view words) {
  std::string part(words.substr(0, 48));
  std::replace_if(part.begin(), part.end(), [](unsigned char c) { return std::isalnum(c) == 0 && c != '-'; }, '_');
  if (part.starts_with('-')) part.front() = '_';
  return part;
}

Case scan_case(const Plan& plan, const Site& site, const std::vector<std::size_t>& hosts, int round) {
  PlanTopology topology = plan.topologies.front();
  topology.nodes = static_cast<int>(hosts.size());
  Case one = basic_case(plan, site, topology, plan.tests.front());
  one.hosts.clear();
  one.id = text("round{:02}", round);
  std::vector<std::string> names;
  for (const std::size_t host : hosts) {
    one.hosts.push_back(plan.hosts[host]);
    names.push_back(plan.hosts[host].name);
    one.id += text("_{}-{}", host + 1, file_name_part(names.back()));
  }
  one.round = round;
  one.topology = one.nodes == 1 ? "nodes alone" : "pairs";
  one.label = text("{}{}, round {}", join(names, " + "), one.nodes == 1 ? " alone" : "", round);
  // A typed threshold is for pairs. A share of the prediction suits either.
  if (one.nodes == 1) one.threshold.busbw_gbs.reset();
  add_commands(one, plan, site, secrets_of(plan));
  return one;
}

const Plan::Stage& stage_of(const Plan& plan, StageKind kind) {
  return *std::find_if(plan.stages.begin(), plan.stages.end(), [&](const auto& stage) { return stage.kind == kind; });
}

Case stage_case(Plan plan, const Site& site, const std::vector<PlanHost>& hosts, const stages::Trial& trial,
                int round) {
  const Plan::Stage& stage = stage_of(plan, trial.stage);
  const auto test = std::find_if(stage.tests.begin(), stage.tests.end(),
                                 [&](const PlanTest& one) { return one.collective == trial.collective; });
  plan.sizes = stage.sizes;
  plan.iterations = stage.iterations;
  if (trial.cycles > 0) plan.arguments.insert(plan.arguments.end(), {"-N", std::to_string(trial.cycles)});
  PlanTopology topology{.label = std::string(name_of(trial.stage)),
                        .nodes = static_cast<int>(trial.hosts.size()),
                        .ranks_per_node = plan.ranks_per_node,
                        .environment = stage.environment,
                        .thresholds = stage.thresholds};
  if (!trial.gpus.empty()) confine_to_gpus(trial.gpus, plan, topology);
  Case one = basic_case(plan, site, topology, *test);
  for (const std::size_t host : trial.hosts) one.hosts.push_back(hosts[host]);
  one.stage = trial.stage;
  one.gpus = trial.gpus;
  one.cycles = trial.cycles;
  one.round = round;
  one.retest = trial.retest;
  // A typed threshold is for the GPUs that the stage usually takes.
  if (!trial.gpus.empty() && trial.stage != StageKind::rails) one.threshold.busbw_gbs.reset();
  name_stage_case(one, trial);
  add_commands(one, plan, site, secrets_of(plan));
  return one;
}

std::vector<Case> planned_cases(const Plan& plan, const Site& site) {
  if (!plan.enabled || plan.kind == Plan::Kind::staged) return {};
  if (plan.kind == Plan::Kind::scan) return first_scan_cases(plan, site);
  std::vector<Case> cases;
  for (const PlanTopology& topology : plan.topologies) {
    for (const PlanTest& test : plan.tests) cases.push_back(basic_case(plan, site, topology, test));
  }
  if (plan.kind == Plan::Kind::experiment) cases = experiment_cases(cases, plan, site);
  const std::size_t digits = std::max<std::size_t>(2, std::to_string(cases.size()).size());
  for (std::size_t i = 0; i < cases.size(); ++i) cases[i].id = text("{:0{}}_{}", i + 1, digits, cases[i].id);
  if (plan.kind == Plan::Kind::acceptance) add_other_hosts_alone(cases, plan, site);
  const Secrets secrets = secrets_of(plan);
  for (Case& one : cases) add_commands(one, plan, site, secrets);
  return cases;
}

}  // namespace ringside
