// For faults that no pair shows. Both halves of the suspects run at once, and the search goes on in each that is bad.
// If neither is, the fault needs a job of the last size that showed it. From then on each half is filled up to that
// size with hosts that did well in a job as large. If neither half is bad even so, or there are no such hosts, the
// suspects are bad only together.
#include "analysis/stages/bisection.h"

#include <algorithm>
#include <set>
#include <utility>

namespace ringside::stages {
namespace {

/// More bad halves than this have a cause in common, and are not halved further.
constexpr std::size_t most_open_searches = 8;

struct HalvingSearch {
  Hosts suspects;
  Results bad;
  bool filled = false;
  bool absolute = false;  // the launch had no faster peer, so the threshold or the prediction says what is bad

  const Trial& last() const { return bad.back()->trial; }
  bool shows_in(const Result& result) const {
    return result.bad() || (absolute && result.sample.verdict == Verdict::fail);
  }
};

class Bisection {
 public:
  Bisection(Ledger& ledger, Results good) : ledger_(ledger), good_(std::move(good)) {}

  std::vector<Bisected> run(const Results& troubled) {
    std::vector<HalvingSearch> open;
    open.reserve(troubled.size());
    for (const Result* result : troubled) open.push_back({result->trial.hosts, {result}, false, !result->bad()});
    while (!open.empty() && open.size() <= std::max(most_open_searches, troubled.size())) open = halve(std::move(open));
    for (HalvingSearch& search : open) ended_.push_back(std::move(search));
    return confirmed();
  }

 private:
  Hosts fillers_for(const HalvingSearch& search) const {
    std::set<std::size_t> known(search.suspects.begin(), search.suspects.end());
    Hosts hosts;
    for (const Result* result : good_) {
      // Halves of an odd number differ by one.
      if (result->trial.gpus != search.last().gpus || result->trial.hosts.size() + 1 < search.last().hosts.size())
        continue;
      for (const std::size_t host : result->trial.hosts) {
        if (known.insert(host).second) hosts.push_back(host);
      }
    }
    return hosts;
  }

  static Hosts half_of(const Hosts& hosts, bool second) {
    const auto middle = hosts.begin() + std::ssize(hosts) / 2;
    return second ? Hosts(middle, hosts.end()) : Hosts(hosts.begin(), middle);
  }

  /// False if the search can go no further.
  bool add_halves(HalvingSearch& search, std::vector<Trial>& trials) const {
    search.filled = search.filled || search.suspects.size() < 4;
    const std::size_t size = search.last().hosts.size();
    Hosts fillers = search.filled ? fillers_for(search) : Hosts{};
    if (search.suspects.size() < 2 || (search.filled && fillers.size() + search.suspects.size() / 2 < size))
      return false;
    for (const bool second : {false, true}) {
      Hosts hosts = half_of(search.suspects, second);
      if (search.filled) hosts.insert(hosts.end(), fillers.begin(), fillers.begin() + (size - hosts.size()));
      trials.push_back({.hosts = std::move(hosts), .gpus = search.last().gpus, .retest = true});
      // With enough of them, the two jobs share none and run at once.
      std::reverse(fillers.begin(), fillers.end());
    }
    return true;
  }

  std::vector<HalvingSearch> halve(std::vector<HalvingSearch> open) {
    std::vector<Trial> trials;
    std::vector<HalvingSearch> halved;
    for (HalvingSearch& search : open) (add_halves(search, trials) ? halved : ended_).push_back(std::move(search));
    const Results results = ledger_.measure(std::move(trials));
    std::vector<HalvingSearch> next;
    for (std::size_t i = 0; i < halved.size(); ++i) {
      HalvingSearch& search = halved[i];
      const std::size_t before = next.size();
      for (const bool second : {false, true}) {
        const Result* result = results[2 * i + (second ? 1 : 0)];
        if (!search.shows_in(*result)) {
          good_.push_back(result);
          continue;
        }
        next.push_back(search);
        next.back().suspects = half_of(search.suspects, second);
        next.back().bad.push_back(result);
      }
      // Two bad halves that were filled up may owe it to the size or to the fillers.
      const bool both = search.filled && next.size() == before + 2;
      if (both) next.resize(before);
      if (next.size() == before) (std::exchange(search.filled, true) ? ended_ : next).push_back(std::move(search));
    }
    return next;
  }

  /// One slow launch may be chance, so the last is repeated. So is a failure that no other launch has shown.
  std::vector<Bisected> confirmed() {
    std::erase_if(ended_, [](const HalvingSearch& search) { return !search.shows_in(*search.bad.back()); });
    const auto is_certain = [](const HalvingSearch& search) {
      const Result& last = *search.bad.back();
      const bool crashed_once = last.sample.state == Sample::State::failed && search.bad.size() == 1;
      return (last.failed() && !crashed_once) || last.collapsed;
    };
    std::vector<Trial> trials;
    for (const HalvingSearch& search : ended_) {
      if (!is_certain(search))
        trials.push_back({.hosts = search.last().hosts, .gpus = search.last().gpus, .retest = true});
    }
    const Results results = ledger_.measure(std::move(trials));
    std::vector<Bisected> found;
    auto repeat = results.begin();
    for (HalvingSearch& search : ended_) {
      if (!is_certain(search)) search.bad.push_back(*repeat++);
      if (search.shows_in(*search.bad.back())) found.push_back({std::move(search.suspects), std::move(search.bad)});
    }
    return found;
  }

  Ledger& ledger_;
  Results good_;
  std::vector<HalvingSearch> ended_;
};

}  // namespace

std::vector<Bisected> bisect(Ledger& ledger, const Results& troubled, Results good) {
  return Bisection(ledger, std::move(good)).run(troubled);
}

}  // namespace ringside::stages
