#include "formats/simgrid/platform.h"

#include "core/code.h"
#include "core/text.h"
#include "formats/simgrid/options.h"
#include "formats/simgrid/zones.h"

namespace ringside {
namespace {

void read_platform_config(const simgrid::Element& config, simgrid::Options& options) {
  config.allow("id");
  for (const simgrid::Element& prop : config.children()) {
    if (prop.name() != "prop") prop.refuse("prop");
    prop.allow("id value");
    prop.blame([&] { options.set_from_platform(prop.get("id"), prop.get("value", "")); });
  }
}

/// As in SimGrid, one argument may hold several options with blanks between them.
void apply_cfg_argument(std::string_view argument, simgrid::Options& options) {
  for (const std::string_view option : split_blanks(argument)) {
    const std::size_t colon = option.find(':');
    if (colon == std::string_view::npos) {
      throw InputError(text("expected KEY:VALUE after --cfg, but found {}", in_quotes(option)));
    }
    options.set(option.substr(0, colon), option.substr(colon + 1));
  }
}

simgrid::Options options_of_platform(const simgrid::Element& root, const std::vector<std::string>& cfg) {
  simgrid::Options options;
  for (const simgrid::Element& child : root.children()) {
    if (child.name() == "config") read_platform_config(child, options);
  }
  for (const std::string& argument : cfg) apply_cfg_argument(argument, options);
  return options;
}

}  // namespace

std::optional<double> simgrid_solver_precision(const InputFile& file, const std::vector<std::string>& cfg) {
  const simgrid::XmlFile xml(file);
  return options_of_platform(xml.root(), cfg).solver_precision();
}

Machine read_simgrid_platform(const InputFile& file, const std::vector<std::string>& cfg) {
  const simgrid::XmlFile xml(file);
  const simgrid::Element root = xml.root();
  if (root.name() != "platform") root.refuse("platform");
  root.allow("version");
  if (const std::string_view version = root.get("version"); version != "4" && version != "4.0" && version != "4.1") {
    root.fail(
        text("expected a platform of version 4 or 4.1, but found {}; SimGrid's simgrid_update_xml upgrades "
             "older ones",
             in_quotes(version)));
  }

  const simgrid::Options options = options_of_platform(root, cfg);
  std::optional<simgrid::Element> zone;
  for (const simgrid::Element& child : root.children()) {
    if (child.name() == "config") continue;
    if (child.name() != "zone" && child.name() != "AS" && child.name() != "cluster")
      child.refuse("config zone cluster");
    if (zone) child.fail("expected only one zone or cluster directly in <platform>; put them in a common <zone>");
    zone = child;
  }
  if (!zone) root.fail("expected a <zone> or a <cluster> in <platform>");

  simgrid::Resources resources;
  simgrid::read_root_zone(*zone, resources.add_link("__loopback__", options.loopback()), resources);
  Machine machine = resources.builder.finish();
  if (machine.hosts.empty()) root.fail("expected at least one host in the platform");
  machine.name = file.name;
  options.apply_to(machine);
  if (!resources.unrouted.empty()) {
    machine.notices.push_back(
        {Code::gateway_unrouted, Severity::warning,
         text("The platform has no route between a host and its zone's gateway: {}. As in SimGrid, that part of "
              "a message's way has no link, and costs nothing.",
              some_of(resources.unrouted)),
         "Add a <route> between each host and the gateway."});
  }
  return machine;
}

}  // namespace ringside
