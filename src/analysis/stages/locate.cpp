#include "analysis/stages/locate.h"

#include <algorithm>
#include <deque>
#include <map>
#include <set>
#include <utility>

#include "analysis/stages/bisection.h"

namespace ringside::stages {
namespace {

/// With fewer peers than this, all may be slow, and so one that falls short of its prediction is searched too.
constexpr std::size_t fewest_telling_peers = 4;
/// After each fault that is found, a group runs again without it.
constexpr int most_group_passes = 4;

Hosts two_hosts(std::size_t first, std::size_t second) { return {first, second}; }

bool was_launched(const Result& result) { return result.sample.state != Sample::State::unlaunched; }

/// Each GPU runs with both its neighbours. Only one that spoils just those two pairs is named.
void find_slow_gpus(const Search& search, const std::vector<std::size_t>& fault_numbers) {
  const int gpus = search.staging.gpus;
  if (gpus < 4) return;
  std::vector<Trial> trials;
  for (const std::size_t number : fault_numbers) {
    for (int gpu = 0; gpu < gpus; ++gpu) {
      const auto [low, high] = std::minmax({gpu, (gpu + 1) % gpus});
      trials.push_back({.hosts = search.faults.all[number].hosts, .gpus = {low, high}, .retest = true});
    }
  }
  const Results results = search.ledger.measure(std::move(trials));
  for (std::size_t i = 0; i < fault_numbers.size(); ++i) {
    const auto is_bad = [&](int pair) { return results[i * gpus + pair % gpus]->bad(); };
    int bad_pairs = 0;
    for (int pair = 0; pair < gpus; ++pair) bad_pairs += is_bad(pair) ? 1 : 0;
    for (int gpu = 0; gpu < gpus && bad_pairs == 2; ++gpu) {
      if (is_bad(gpu) && is_bad(gpu + gpus - 1)) search.faults.all[fault_numbers[i]].gpu = gpu;
    }
  }
}

/// On each rail, the culprit with a good partner is held against a good pair, since the rail may be slow too.
void find_slow_nics(const Search& search, const std::vector<const PairFindings::Culprit*>& culprits) {
  const int rails = search.staging.gpus;
  std::vector<Trial> trials;
  for (const PairFindings::Culprit* culprit : culprits) {
    for (int rail = 0; rail < rails; ++rail) {
      trials.push_back({.hosts = {culprit->member, culprit->partner}, .gpus = {rail}, .retest = true});
      trials.push_back({.hosts = culprit->good->trial.hosts, .gpus = {rail}, .retest = true, .control = true});
    }
  }
  const Results results = search.ledger.measure(std::move(trials));
  auto next = results.begin();
  for (const PairFindings::Culprit* culprit : culprits) {
    Results bad;
    for (int rail = 0; rail < rails; ++rail, next += 2) {
      const Result& own = *next[0];
      const Result& control = *next[1];
      if (was_launched(own) && !control.failed() &&
          (own.failed() || own.share() < (1 - search.ledger.tolerance()) * control.share()))
        bad.push_back(&own);
    }
    if (bad.empty() || std::ssize(bad) == rails) continue;
    std::erase_if(search.faults.all, [&](const Fault& fault) {
      return fault.kind == Fault::Kind::node && fault.hosts.front() == culprit->member;
    });
    for (const Result* result : bad)
      search.faults.add(Fault::Kind::nic, {culprit->member}, {culprit->bad.back(), result});
  }
}

void add_culprits(const Search& search, const std::vector<PairFindings::Culprit>& culprits) {
  std::vector<const PairFindings::Culprit*> vague;
  for (const PairFindings::Culprit& culprit : culprits) {
    const Result& last = *culprit.bad.back();
    search.faults.add(culprit.gpus.empty() ? Fault::Kind::node : Fault::Kind::nic, {culprit.member}, culprit.bad);
    // Each rail in turn could cost a burn-in, or a time-out.
    const bool cheap = last.trial.stage != StageKind::burn_in && (!last.failed() || search.staging.nic_per_gpu);
    if (culprit.gpus.empty() && search.staging.gpus > 1 && cheap && was_launched(last)) vague.push_back(&culprit);
  }
  find_slow_nics(search, vague);
}

/// `blocks` are all that the stage has. What every leaf shares is the fault of a rail, or of no part at all.
void add_bad_blocks(const Search& search, const PairFindings& found, const std::vector<Block>& blocks) {
  std::map<Gpus, std::vector<const PairFindings::BadBlock*>> by_rail;
  for (const PairFindings::BadBlock& bad : found.blocks) by_rail[bad.block.gpus].push_back(&bad);
  if (found.blocks.size() >= blocks.size() && !found.any_sound) return;
  for (const auto& [rail, bad_blocks] : by_rail) {
    const auto is_on_rail = [&, &gpus = rail](const Block& block) { return block.gpus == gpus; };
    const bool everywhere = std::ssize(bad_blocks) >= std::count_if(blocks.begin(), blocks.end(), is_on_rail);
    const PairFindings::BadBlock* best =
        *std::max_element(bad_blocks.begin(), bad_blocks.end(), [](auto* a, auto* b) { return a->share < b->share; });
    if (everywhere && !rail.empty()) search.faults.add(Fault::Kind::rail, {}, best->bad);
    for (const PairFindings::BadBlock* bad : bad_blocks) {
      if (!everywhere || bad->share < (1 - search.ledger.tolerance()) * best->share)
        search.faults.add(Fault::Kind::leaf, bad->block.members, bad->bad);
    }
  }
}

/// Searches some of the stage's blocks. False if all pairs are alike in being bad, so that there is nothing to locate.
bool search_hosts(const Search& search, const std::vector<Block>& chosen, const std::vector<Block>& all, bool retest) {
  const PairFindings found = search_pairs(search.ledger, chosen, two_hosts, retest);
  add_bad_blocks(search, found, all);
  for (const PairFindings::BadPair& pair : found.pairs) search.faults.add(Fault::Kind::group, pair.members, pair.bad);
  add_culprits(search, found.culprits);
  return found.any_sound;
}

void add_leaf_blocks(const Search& search, const Trial& group, std::vector<Block>& blocks) {
  for (Block& block : leaf_blocks(search.staging, group.hosts, group.gpus)) blocks.push_back(std::move(block));
}

/// Whether most first launches of the stage of pairs fell short, with no part to blame.
bool are_pairs_slow_throughout(const Search& search) {
  int launches = 0;
  int slow = 0;
  for (const Result& result : search.ledger.results) {
    if (result.trial.stage != StageKind::pairs || result.trial.retest) continue;
    ++launches;
    slow += result.sample.falls_short && search.faults.cause_of(result) == nullptr ? 1 : 0;
  }
  return 2 * slow > launches;
}

/// Each retest costs another burn-in, so one that is slow from its start is searched only if that is news.
bool is_shortfall_worth_search(const Search& search, const Trial& trial) {
  if (trial.stage != StageKind::burn_in) return true;
  const std::deque<Result>& all = search.ledger.results;
  return std::any_of(all.begin(), all.end(), [&](const Result& earlier) {
    return earlier.trial.stage == StageKind::whole && earlier.trial.collective == trial.collective &&
           earlier.trial.hosts == trial.hosts && !earlier.bad() && !earlier.sample.falls_short;
  });
}

bool is_troubled(const Search& search, const Result& result, std::size_t peers) {
  if (!was_launched(result) && result.trial.hosts.size() == 1) return false;
  // The stage of rails is there to say more about what the pairs found.
  const bool refines = result.trial.stage == StageKind::rails && !result.trial.retest;
  if (!refines && search.faults.cause_of(result) != nullptr) return false;
  return result.bad() ||
         (result.sample.falls_short && peers < fewest_telling_peers && is_shortfall_worth_search(search, result.trial));
}

/// `launches` are those of the stage's groups, and `troubled` some of them.
void locate_in_groups(const Search& search, const Results& launches, Results troubled) {
  std::vector<Block> all;
  std::vector<Block> chosen;
  Results good;
  for (const Result* result : launches) {
    add_leaf_blocks(search, result->trial, all);
    if (!result->bad() && !result->sample.falls_short) good.push_back(result);
  }
  for (const Result* result : troubled) add_leaf_blocks(search, result->trial, chosen);
  // In a burn-in each launch is its own control.
  if (!good.empty() && good.front()->trial.stage != StageKind::burn_in && !chosen.empty()) {
    const Hosts& hosts = good.front()->trial.hosts;
    const std::ptrdiff_t count = std::min<std::ptrdiff_t>(8, std::ssize(hosts) / 2 * 2);
    chosen.push_back({{hosts.begin(), hosts.begin() + count}, good.front()->trial.gpus, true});
  }
  const bool locatable = search_hosts(search, chosen, all, true);
  std::erase_if(troubled, [&](const Result* result) { return search.faults.cause_of(*result) != nullptr; });
  // Where the pairs were slow alike, so is any group, and halving would only name arbitrary ones.
  if (are_pairs_slow_throughout(search)) std::erase_if(troubled, [](const Result* result) { return !result->bad(); });
  if (locatable) {
    for (Bisected& found : bisect(search.ledger, troubled, good)) {
      const bool one_host = found.hosts.size() == 1;
      const Fault::Kind kind = found.bad.back()->trial.gpus.empty() ? Fault::Kind::node : Fault::Kind::nic;
      search.faults.add(one_host ? kind : Fault::Kind::group, std::move(found.hosts), found.bad);
    }
  }
  for (const Result* result : troubled) {
    if (!result->collapsed || search.faults.cause_of(*result) != nullptr) continue;
    const Hosts& hosts = result->trial.hosts;
    search.faults.add(hosts.size() == 1 ? Fault::Kind::node : Fault::Kind::group, hosts, {result});
  }
}

Hosts taking_turns(const Hosts& first, const Hosts& second) {
  Hosts hosts;
  for (std::size_t i = 0; i < std::min(first.size(), second.size()); ++i)
    hosts.insert(hosts.end(), {first[i], second[i]});
  return hosts;
}

/// False if it found nothing.
bool add_uplink_faults(const Search& search, const PairFindings& found, const std::vector<Hosts>& leaves,
                       std::size_t blocks) {
  const auto add = [&](const std::vector<std::size_t>& members, const Results& bad) {
    Hosts hosts;
    for (const std::size_t leaf : members) hosts.insert(hosts.end(), leaves[leaf].begin(), leaves[leaf].end());
    search.faults.add(Fault::Kind::uplinks, std::move(hosts), bad);
  };
  const std::size_t known = search.faults.all.size();
  for (const PairFindings::Culprit& culprit : found.culprits) add({culprit.member}, culprit.bad);
  for (const PairFindings::BadPair& pair : found.pairs) add(pair.members, pair.bad);
  for (const PairFindings::BadBlock& bad : found.blocks) {
    if (found.blocks.size() == blocks || search.faults.cause_of(*bad.bad.back()) != nullptr) continue;
    if (bad.block.members.size() == 2) {
      add(bad.block.members, bad.bad);
    } else {
      search.faults.add(Fault::Kind::rail, {}, bad.bad);
    }
  }
  return search.faults.all.size() > known;
}

/// The leaves whose own ports are sound on these rails.
void add_block_of_leaves(const Search& search, const std::vector<Hosts>& leaves, const Gpus& rails,
                         std::vector<Block>& blocks) {
  Block block{.gpus = rails};
  for (std::size_t leaf = 0; leaf < leaves.size(); ++leaf) {
    const auto is_slow = [&](std::size_t host) { return search.faults.has(Fault::Kind::leaf, host, rails); };
    if (std::none_of(leaves[leaf].begin(), leaves[leaf].end(), is_slow)) block.members.push_back(leaf);
  }
  if (block.members.size() > 1) blocks.push_back(std::move(block));
}

}  // namespace

std::vector<Hosts> by_leaf(const Staging& staging, const Hosts& hosts) {
  std::vector<Hosts> leaves(staging.leaf_names.size());
  for (const std::size_t host : hosts) leaves[staging.leaf_of_host[host]].push_back(host);
  std::erase_if(leaves, [](const Hosts& leaf) { return leaf.empty(); });
  return leaves;
}

std::vector<Block> leaf_blocks(const Staging& staging, const Hosts& hosts, const Gpus& gpus) {
  std::vector<Block> blocks;
  Hosts lone;
  for (Hosts& leaf : by_leaf(staging, hosts)) {
    if (leaf.size() == 1) lone.push_back(leaf.front());
    if (leaf.size() > 1) blocks.push_back({std::move(leaf), gpus});
  }
  if (lone.size() > 1) blocks.push_back({lone, gpus});
  if (lone.size() == 1 && !blocks.empty()) blocks.back().members.push_back(lone.front());
  return blocks;
}

void test_nodes(const Search& search) {
  std::vector<Trial> trials;
  for (const std::size_t host : search.faults.hosts_in_service()) trials.push_back({.hosts = {host}});
  Results bad = search.ledger.measure(std::exchange(trials, {}));
  // What all share is no node's fault.
  const bool any_ran = std::any_of(bad.begin(), bad.end(), [](const Result* result) { return !result->failed(); });
  std::erase_if(bad, [&](const Result* result) {
    if (!was_launched(*result)) search.faults.add(Fault::Kind::node, result->trial.hosts, {result});
    return !any_ran || !was_launched(*result) || !result->bad();
  });
  for (const Result* result : bad) trials.push_back({.hosts = result->trial.hosts, .retest = true});
  const Results again = search.ledger.measure(std::move(trials));
  std::vector<std::size_t> slow;
  for (std::size_t i = 0; i < bad.size(); ++i) {
    if (!again[i]->bad()) continue;
    search.faults.add(Fault::Kind::node, bad[i]->trial.hosts, {bad[i], again[i]});
    if (!again[i]->failed()) slow.push_back(search.faults.all.size() - 1);
  }
  find_slow_gpus(search, slow);
}

void test_pairs(const Search& search) {
  const std::vector<Block> blocks = leaf_blocks(search.staging, search.faults.hosts_in_service());
  search_hosts(search, blocks, blocks, false);
}

void test_groups(const Search& search, std::vector<Block> groups) {
  Results launches;
  for (int pass = 0; pass < most_group_passes && !groups.empty(); ++pass) {
    std::vector<Trial> trials;
    for (Block& group : std::exchange(groups, {}))
      trials.push_back({.hosts = std::move(group.members), .gpus = group.gpus, .retest = pass > 0});
    Results troubled = search.ledger.measure(std::move(trials));
    if (pass == 0) launches = troubled;
    std::erase_if(troubled, [&](const Result* result) { return !is_troubled(search, *result, launches.size()); });
    if (troubled.empty()) return;
    locate_in_groups(search, launches, troubled);

    const Hosts in_service = search.faults.hosts_in_service();
    const std::set<std::size_t> kept(in_service.begin(), in_service.end());
    for (const Result* result : troubled) {
      Hosts hosts = result->trial.hosts;
      const bool fewer = std::erase_if(hosts, [&](std::size_t host) { return !kept.contains(host); }) > 0;
      // The pairs of a burn-in have had as long a one.
      if (fewer && hosts.size() > 1 && result->trial.stage != StageKind::burn_in)
        groups.push_back({std::move(hosts), result->trial.gpus});
    }
  }
}

void test_across_leaves(const Search& search, std::vector<Hosts> leaves) {
  // A small leaf can't fill the uplinks of a large one.
  std::stable_sort(leaves.begin(), leaves.end(), [](const Hosts& a, const Hosts& b) { return a.size() > b.size(); });
  const HostsOfPair hosts_of = [&](std::size_t a, std::size_t b) { return taking_turns(leaves[a], leaves[b]); };
  const std::vector<Fault>& known = search.faults.all;
  const bool has_rails = search.staging.gpus > 1;
  const bool rails_differ = has_rails && std::any_of(known.begin(), known.end(), [](const Fault& fault) {
                              return !fault.is_of_one_host() && !fault.rails.empty();
                            });
  std::vector<Block> blocks;
  if (!rails_differ) add_block_of_leaves(search, leaves, {}, blocks);
  const PairFindings on_all = search_pairs(search.ledger, blocks, hosts_of, false);
  const bool sound = on_all.any_sound && on_all.culprits.empty() && on_all.pairs.empty();
  if (has_rails && !sound) {
    blocks.clear();
    for (int rail = 0; rail < search.staging.gpus; ++rail) add_block_of_leaves(search, leaves, {rail}, blocks);
    const PairFindings on_each = search_pairs(search.ledger, blocks, hosts_of, !rails_differ);
    if (add_uplink_faults(search, on_each, leaves, blocks.size())) return;
  }
  add_uplink_faults(search, on_all, leaves, 1);
}

}  // namespace ringside::stages
