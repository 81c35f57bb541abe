// Data between nodes goes through the kernel's TCP stack in place of RDMA, at a few GB/s.
#include <utility>

#include "analysis/causes/cause.h"

namespace ringside {
namespace {

const Fact* override_for_sockets(const Evidence& evidence) {
  const Fact* disabled = evidence.setting("NCCL_IB_DISABLE", {"1"});
  return disabled != nullptr ? disabled : evidence.setting("NCCL_NET", {"Socket"});
}

/// A plugin needs no verbs, so their absence counts only if the run is known to be `slow`.
FactList signs_of_sockets(const Evidence& evidence, bool slow) {
  const Run& run = evidence.run;
  FactList signs = evidence.via(Transport::sockets);
  // Inside one node NCCL names a network too, but never uses it. A pasted piece of debug output may not say which it
  // is.
  const bool may_span_nodes = spans_nodes(run) || (!node_count(run) && !shows_transports(run));
  if (!signs.empty() || !may_span_nodes) return signs;
  if (evidence.tcp_provider != nullptr) return {evidence.tcp_provider};
  if (!evidence.via_network.empty() || !evidence.via(Transport::mnnvl).empty()) return {};
  signs = {evidence.socket_network, evidence.setting("NCCL_NET", {"Socket"})};
  std::erase(signs, nullptr);
  if (!signs.empty() || !facts_about(run.facts, Topic::provider).empty() ||
      !facts_about(run.facts, Topic::network).empty())
    return signs;
  if (evidence.nccl_ports.empty()) signs = facts_about(run.facts, Topic::nics, "Socket");
  if (!signs.empty() || !slow || !spans_nodes(run)) return signs;
  const Fact* setting = override_for_sockets(evidence);
  return setting != nullptr ? FactList{setting} : evidence.no_rdma;
}

/// Completes a finding with why NCCL took sockets, and what to do.
Finding explained_sockets(const Evidence& evidence, Severity severity, std::string message, FactList signs) {
  const Fact* choice = evidence.setting("NCCL_IB_HCA");
  std::string next_step = advice_for(
      evidence,
      {{.words = choice != nullptr ? text("Check that {} names devices that exist.", as_typed(*choice)) : "",
        .applies = choice != nullptr},
       {"Check that ibv_devinfo lists active ports inside the job or container, and that libibverbs or the fabric's "
        "NCCL plugin is installed."},
       {.words = "If the nodes have no RDMA NICs, sockets are all there is.",
        .applies = evidence.listed_ports.empty()}});
  // The other hosts of a job then fall back too.
  const std::vector<std::string> lacking =
      hosts_only_in(evidence.no_rdma, facts_about(evidence.run.facts, Topic::nics, "IB"));
  const bool odd_hosts = !lacking.empty() && !evidence.nccl_ports.empty();
  Finding finding{.code = Code::socket_fallback,
                  .severity = severity,
                  .hosts = odd_hosts ? lacking : hosts_of(signs),
                  .blames = odd_hosts};
  if (const Fact* setting = override_for_sockets(evidence)) {
    message += text(" {} asks for that.", as_typed(*setting));
    next_step = text("Remove {}.", as_typed(*setting));
    signs.push_back(setting);
  } else if (!evidence.no_rdma.empty()) {
    message +=
        text(" NCCL says {}{}.", in_quotes(evidence.no_rdma.front()->value), odd_hosts ? " on " + listed(lacking) : "");
    signs = joined(signs, evidence.no_rdma);
    if (choice != nullptr) signs.push_back(choice);
  }
  finding.message = std::move(message);
  finding.next_step = std::move(next_step);
  finding.evidence = places_of(signs);
  return finding;
}

void detect_sockets(const Subject& subject, Findings& findings) {
  const FactList signs = signs_of_sockets(subject.evidence, subject.slow());
  if (signs.empty()) return;
  // A guessed machine may be so modest that sockets keep up with it.
  findings.push_back(explained_sockets(
      subject.evidence, subject.expectation.guess ? Severity::warning : subject.severity_of_cause(),
      text("{} goes through TCP sockets{}, not RDMA.",
           spans_nodes(subject.run) ? "Data between nodes" : "Any data for the network", on_hosts(signs)),
      signs));
}

void compare_sockets(const Sides& sides, Findings& findings) {
  const FactList signs = signs_of_sockets(sides.changed, false);
  if (signs.empty() || !signs_of_sockets(sides.base, false).empty()) return;
  const Difference change(sides, signs.front()->topic);
  if (!change.shown()) return;
  findings.push_back(
      explained_sockets(sides.changed, Severity::warning,
                        text("Traffic between nodes now goes over TCP sockets: it went {}.", change.words()),
                        joined(signs, {change.before.front()})));
}

FaultClue sockets_clue(const FaultScene& scene) {
  const FactList signs = signs_of_sockets(scene.evidence, false);
  if (signs.empty())
    return {.refuted = scene.evidence.verbs_network != nullptr || !scene.evidence.via(Transport::rdma).empty()};
  return scene.base && !signs_of_sockets(*scene.base, false).empty() ? FaultClue{}
                                                                     : FaultClue{.evidence = places_of(signs)};
}

MaybeTrial over_sockets(const FaultScene& scene, double factor) {
  constexpr double socket_latency_seconds = 10e-6;  // an estimate for the kernel's TCP stack, at each end
  const Level* network = scene.network();
  if (network == nullptr || network->nics == 0) return {};
  const double rate = network->bytes_per_second / factor;
  FaultTrial trial = trial_with(
      scene, text("TCP sockets at {} in place of RDMA", format_bandwidth(rate)),
      {level_value(*network, "nics", "1"), level_rate(*network, rate), level_delay(*network, socket_latency_seconds)});
  if (scene.machine.nccl) trial.job.overrides.push_back({"nccl.ll128", "false"});
  return trial;
}

constexpr CandidateFault sockets_faults[] = {
    {"sockets", nullptr, over_sockets, 64, sockets_clue,
     "have the library name its transport (NCCL_DEBUG=INFO, UCX_LOG_LEVEL=info, FI_LOG_LEVEL=info)"},
};

}  // namespace

extern const Cause sockets_cause = {detect_sockets, compare_sockets, sockets_faults};

}  // namespace ringside
