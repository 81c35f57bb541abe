// Neighbours in a block are paired, all at once. A good pair clears both its members. Where a block has no good pair,
// its members get other partners; if that doesn't help, the fault is the block's, and its members are from then on held
// against its own best pairs, so that a slow NIC is still found on a slow rail. A member that is left uncleared is
// tried with two good ones, and is the culprit if both go badly. A bad pair of two cleared members is run again.
#include "analysis/stages/pair_search.h"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "analysis/statistics.h"

namespace ringside::stages {
namespace {

/// Three bad members can spoil the first two pairings of so many.
constexpr std::size_t small_block_members = 6;

using Seats = std::pair<std::size_t, std::size_t>;

/// Turn 0 is 0-1, 2-3; turn 1 is 1-2, 3-4 and round to 0; turn 2 is 0-2, 1-3, 4-6.
std::vector<Seats> pairing(std::size_t count, int turn) {
  std::vector<Seats> pairs;
  for (std::size_t seat = 0; seat < count; ++seat) {
    if (turn == 0 && seat % 2 == 0)
      pairs.emplace_back(seat + 1 < count ? seat : seat - 1, std::min(seat + 1, count - 1));
    if (turn == 1 && seat % 2 == 1) pairs.emplace_back(seat, (seat + 1) % count);
    if (turn == 2 && seat % 4 < 2 && seat + 2 < count) pairs.emplace_back(seat, seat + 2);
  }
  return pairs;
}

class PairSearch {
 public:
  PairSearch(Ledger& ledger, const std::vector<Block>& blocks, const HostsOfPair& hosts_of)
      : ledger_(ledger), blocks_(blocks), hosts_of_(hosts_of), states_(blocks.size()) {}

  PairFindings run(bool retest) {
    pair_members(retest);
    for (std::size_t block = 0; block < blocks_.size(); ++block) clear_members(block);
    std::vector<Suspect> suspects;
    for (std::size_t block = 0; block < blocks_.size(); ++block) add_suspects(block, suspects);
    for (int attempt = 0; attempt < 2; ++attempt) try_with_good_partners(suspects);
    for (Suspect& suspect : suspects) found_.culprits.push_back(std::move(suspect.culprit));
    repeat_pairs_of_cleared();
    return std::move(found_);
  }

 private:
  struct Pair {
    std::size_t first = 0;
    std::size_t second = 0;
    const Result* result = nullptr;
  };
  struct BlockState {
    std::vector<Pair> pairs;
    std::map<std::size_t, const Result*> cleared;  // each member's good pair
    std::optional<double> own_standard;            // as a share of the general one, where the block is at fault
  };
  struct Suspect {
    std::size_t block = 0;
    PairFindings::Culprit culprit;
    std::set<std::size_t> tried;
  };

  Trial trial_of(std::size_t block, std::size_t first, std::size_t second, bool retest) const {
    return {.hosts = hosts_of_(first, second), .gpus = blocks_[block].gpus, .retest = retest};
  }

  bool has_sound_pair(std::size_t block) const {
    const std::vector<Pair>& pairs = states_[block].pairs;
    return std::any_of(pairs.begin(), pairs.end(),
                       [](const Pair& pair) { return !pair.result->bad() && !pair.result->sample.falls_short; });
  }

  bool has_pair(std::size_t block, std::size_t first, std::size_t second) const {
    const std::vector<Pair>& pairs = states_[block].pairs;
    return std::any_of(pairs.begin(), pairs.end(), [&](const Pair& pair) {
      return std::minmax(pair.first, pair.second) == std::minmax(first, second);
    });
  }

  bool needs_turn(std::size_t block, int turn) const {
    const std::size_t members = blocks_[block].members.size();
    if (turn == 0) return true;
    // So few pairs may all be slow, and then look alike.
    if (blocks_.size() == 1 && members > 2 && members <= small_block_members) return true;
    return !has_sound_pair(block) && (turn == 1 || members <= small_block_members);
  }

  void pair_members(bool retest) {
    for (int turn = 0; turn < 3; ++turn) {
      std::vector<Trial> trials;
      std::vector<std::pair<std::size_t, Pair>> asked;
      for (std::size_t block = 0; block < blocks_.size(); ++block) {
        if (!needs_turn(block, turn)) continue;
        const std::vector<std::size_t>& members = blocks_[block].members;
        for (const auto& [first, second] : pairing(members.size(), turn)) {
          if (members.size() > 2 && has_pair(block, members[first], members[second])) continue;
          asked.emplace_back(block, Pair{members[first], members[second]});
          trials.push_back(trial_of(block, members[first], members[second], retest || turn > 0));
          trials.back().control = blocks_[block].control;
        }
      }
      const Results results = ledger_.measure(std::move(trials));
      for (std::size_t i = 0; i < asked.size(); ++i) {
        asked[i].second.result = results[i];
        states_[asked[i].first].pairs.push_back(asked[i].second);
      }
    }
  }

  bool is_bad(std::size_t block, const Result& result) const {
    const std::optional<double> own = states_[block].own_standard;
    if (!own) return result.bad();
    return result.failed() || result.collapsed || result.share() < (1 - ledger_.tolerance()) * *own;
  }

  void clear_members(std::size_t block) {
    BlockState& state = states_[block];
    found_.any_sound = found_.any_sound || has_sound_pair(block);
    for (const Pair& pair : state.pairs) {
      if (is_bad(block, *pair.result)) continue;
      for (const std::size_t member : {pair.first, pair.second}) state.cleared.emplace(member, pair.result);
    }
  }

  /// Where a block's good partners are: in itself, or else in the first one that has some on the same GPUs.
  std::optional<std::size_t> block_of_partners(std::size_t block) const {
    if (!states_[block].cleared.empty()) return block;
    for (std::size_t other = 0; other < blocks_.size() && !states_[block].own_standard; ++other) {
      const BlockState& state = states_[other];
      if (blocks_[other].gpus == blocks_[block].gpus && !state.cleared.empty() && !state.own_standard) return other;
    }
    return std::nullopt;
  }

  void blame_block(std::size_t block) {
    PairFindings::BadBlock bad{blocks_[block]};
    std::vector<double> shares;
    for (const Pair& pair : states_[block].pairs) {
      bad.bad.push_back(pair.result);
      if (!pair.result->failed()) shares.push_back(pair.result->share());
    }
    if (!shares.empty()) bad.share = quantile(shares, 0.9);
    states_[block].own_standard = bad.share;
    found_.blocks.push_back(std::move(bad));
    clear_members(block);
  }

  void add_suspects(std::size_t block, std::vector<Suspect>& suspects) {
    const BlockState& state = states_[block];
    // Of two members, either may be the one.
    if (state.cleared.empty() && (blocks_[block].members.size() > 2 || !block_of_partners(block))) blame_block(block);
    if (!block_of_partners(block)) return;
    for (const std::size_t member : blocks_[block].members) {
      if (state.cleared.contains(member)) continue;
      Suspect suspect{block, {member, blocks_[block].gpus}};
      for (const Pair& pair : state.pairs) {
        if (pair.first == member || pair.second == member) suspect.culprit.bad.push_back(pair.result);
      }
      suspects.push_back(std::move(suspect));
    }
  }

  /// A new one, then one that no other suspect needs in this round, then the nearest in the block.
  void choose_partner(Suspect& suspect, std::map<std::pair<std::size_t, std::size_t>, int>& uses) const {
    const std::size_t block = *block_of_partners(suspect.block);
    const std::vector<std::size_t>& members = blocks_[block].members;
    const std::ptrdiff_t own = std::find(members.begin(), members.end(), suspect.culprit.member) - members.begin();
    std::optional<std::tuple<bool, int, std::ptrdiff_t, std::size_t>> best;
    for (std::ptrdiff_t seat = 0; seat < std::ssize(members); ++seat) {
      const std::size_t member = members[seat];
      if (!states_[block].cleared.contains(member)) continue;
      const std::tuple choice(suspect.tried.contains(member), uses[{block, member}], std::abs(seat - own), member);
      if (!best || choice < *best) best = choice;
    }
    const std::size_t partner = std::get<3>(*best);
    ++uses[{block, partner}];
    suspect.tried.insert(partner);
    suspect.culprit.partner = partner;
    suspect.culprit.good = states_[block].cleared.at(partner);
  }

  /// Leaves those that are bad again.
  void try_with_good_partners(std::vector<Suspect>& suspects) {
    std::map<std::pair<std::size_t, std::size_t>, int> uses;
    std::vector<Trial> trials;
    for (Suspect& suspect : suspects) {
      choose_partner(suspect, uses);
      trials.push_back(trial_of(suspect.block, suspect.culprit.member, suspect.culprit.partner, true));
    }
    const Results results = ledger_.measure(std::move(trials));
    std::vector<Suspect> left;
    for (std::size_t i = 0; i < suspects.size(); ++i) {
      Suspect& suspect = suspects[i];
      if (is_bad(suspect.block, *results[i])) {
        suspect.culprit.bad.push_back(results[i]);
        left.push_back(std::move(suspect));
      } else {
        states_[suspect.block].cleared.emplace(suspect.culprit.member, results[i]);
      }
    }
    suspects = std::move(left);
  }

  void repeat_pairs_of_cleared() {
    std::vector<Trial> trials;
    std::vector<std::pair<std::size_t, Pair>> asked;
    for (std::size_t block = 0; block < blocks_.size(); ++block) {
      const BlockState& state = states_[block];
      for (const Pair& pair : state.pairs) {
        if (!is_bad(block, *pair.result) || !state.cleared.contains(pair.first) || !state.cleared.contains(pair.second))
          continue;
        asked.emplace_back(block, pair);
        trials.push_back(trial_of(block, pair.first, pair.second, true));
      }
    }
    const Results results = ledger_.measure(std::move(trials));
    for (std::size_t i = 0; i < asked.size(); ++i) {
      const auto& [block, pair] = asked[i];
      if (is_bad(block, *results[i])) found_.pairs.push_back({{pair.first, pair.second}, {pair.result, results[i]}});
    }
  }

  Ledger& ledger_;
  const std::vector<Block>& blocks_;
  const HostsOfPair& hosts_of_;
  std::vector<BlockState> states_;
  PairFindings found_;
};

}  // namespace

PairFindings search_pairs(Ledger& ledger, const std::vector<Block>& blocks, const HostsOfPair& hosts_of, bool retest) {
  return PairSearch(ledger, blocks, hosts_of).run(retest);
}

}  // namespace ringside::stages
