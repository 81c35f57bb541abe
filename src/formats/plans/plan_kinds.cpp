// The keys that make a plan an experiment or a scan.
#include <algorithm>

#include "core/text.h"
#include "core/units.h"
#include "formats/plans/sections.h"

namespace ringside {
namespace {

constexpr int highest_cpu = 8191;
constexpr std::size_t most_plan_variants = 200;

std::string plan_cpus(const Yaml& node) {
  const std::string typed = plan_list_text(node);
  std::vector<std::string> ranges;
  for (const std::string_view range : split(typed, ',')) {
    const std::vector<std::string_view> ends = split(range, '-');
    const std::int64_t first = to_integer(ends.front()).value_or(-1);
    const std::int64_t last = to_integer(ends.back()).value_or(-1);
    if (ends.size() > 2 || first < 0 || last < first || last > highest_cpu) {
      throw InputError(node.place,
                       text("the CPUs are {}; expected numbers and ranges, such as 0,2,4-7", in_quotes(typed)));
    }
    ranges.push_back(first == last ? std::to_string(first) : text("{}-{}", first, last));
  }
  return join(ranges, ",");
}

PlanVariant plan_variant(const Yaml& node) {
  node.expect_keys({"name", "reference", "env", "cpus", "busy_cpu", "launcher_options", "arguments"});
  PlanVariant variant{.name = plan_text(node.at("name")), .place = node.place};
  if (const Yaml* variables = given(node, "env")) variant.environment = plan_environment(*variables);
  if (const Yaml* cpus = given(node, "cpus")) variant.cpus = plan_cpus(*cpus);
  if (const Yaml* cpu = given(node, "busy_cpu")) variant.busy_cpu = cpu->integer(0, highest_cpu);
  if (const Yaml* options = given(node, "launcher_options")) variant.launcher_options = plan_options(*options);
  if (const Yaml* arguments = given(node, "arguments")) variant.arguments = plan_options(*arguments);
  return variant;
}

void read_plan_variants(const Yaml& list, Plan& plan) {
  if (list.list().size() < 2 || list.list().size() > most_plan_variants) {
    throw InputError(list.place, text("an experiment takes from 2 to {} variants", most_plan_variants));
  }
  std::vector<std::string> names;
  const auto known = [&](const std::string& name) { return std::count(names.begin(), names.end(), name) > 0; };
  for (const Yaml& node : list.list()) {
    const PlanVariant& variant = plan.variants.emplace_back(plan_variant(node));
    if (variant.name.empty() || known(variant.name)) {
      throw InputError(node.place, text("the name {} is empty or taken; expected a new one", in_quotes(variant.name)));
    }
    names.push_back(variant.name);
  }
  for (std::size_t i = 0; i < names.size(); ++i) {
    const Yaml* const typed = given(list.list()[i], "reference");
    const std::string reference = typed != nullptr ? typed->scalar() : names.front();
    if (!known(reference)) {
      throw InputError(typed->place,
                       text("unknown variant {}; {}", in_quotes(reference), suggestion(reference, names)));
    }
    if (reference != names[i]) plan.variants[i].reference = reference;
  }
  if (std::all_of(plan.variants.begin(), plan.variants.end(), [](auto& one) { return one.reference.empty(); })) {
    throw InputError(list.place, "each variant is its own reference; expected at least one comparison");
  }
}

void read_plan_debug(const Yaml& node, Plan::Debug& debug) {
  if (node.kind != Yaml::Kind::map) {
    debug.enabled = node.boolean();
    return;
  }
  node.expect_keys({"env", "arguments"});
  if (const Yaml* variables = given(node, "env")) debug.environment = plan_environment(*variables);
  if (const Yaml* arguments = given(node, "arguments")) debug.arguments = plan_options(*arguments);
}

void read_plan_compare(const Yaml& node, Plan& plan) {
  node.expect_keys({"same_within", "unstable_above"});
  if (const Yaml* share = given(node, "same_within")) plan.same_within_percent = 100 * plan_share(*share);
  if (const Yaml* share = given(node, "unstable_above")) plan.unstable_cv_percent = 100 * plan_share(*share);
}

void read_plan_scan(const Yaml& node, Plan& plan) {
  node.expect_keys({"rounds", "parallel", "tolerance"});
  if (plan.hosts.size() < 3 && plan.hostfile.empty())
    throw InputError(node.place, "a scan needs at least 3 hosts, to tell which one is slow");
  if (const Yaml* rounds = given(node, "rounds")) {
    plan.scan.rounds =
        equal_ignoring_case(rounds->value, "all") ? most_plan_hosts : rounds->integer(1, most_plan_hosts);
  }
  read_scan_limits(node, plan.scan);
}

}  // namespace

void read_scan_limits(const Yaml& section, Plan::Scan& scan) {
  if (const Yaml* parallel = given(section, "parallel")) scan.parallel = parallel->integer(1, most_parallel_launches);
  if (const Yaml* tolerance = given(section, "tolerance")) scan.tolerance = plan_share(*tolerance);
}

void read_plan_kind(const Yaml& root, Plan& plan) {
  const Yaml* const variants = root.find("variants");
  if (const Yaml* scan = root.find("scan")) {
    if (variants != nullptr) throw InputError(scan->place, "a plan has either 'variants' or 'scan'");
    plan.kind = Plan::Kind::scan;
    read_plan_scan(*scan, plan);
  }
  if (variants != nullptr) {
    plan.kind = Plan::Kind::experiment;
    read_plan_variants(*variants, plan);
  }
  for (const char* key : {"replicates", "compare", "debug"}) {
    const Yaml* const node = given(root, key);
    if (node != nullptr && variants == nullptr) throw InputError(node->place, text("'{}' needs 'variants'", key));
  }
  if (const Yaml* replicates = given(root, "replicates")) plan.replicates = replicates->integer(1, 1000);
  if (const Yaml* compare = given(root, "compare")) read_plan_compare(*compare, plan);
  if (const Yaml* debug = given(root, "debug")) read_plan_debug(*debug, plan.debug);
}

}  // namespace ringside
