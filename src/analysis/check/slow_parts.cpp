// Which nodes, paths or groups of nodes account for the slow cells of a matrix.
#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "analysis/check/facts.h"
#include "analysis/check/matrix.h"
#include "core/code.h"
#include "core/host_list.h"
#include "core/text.h"
#include "core/units.h"

namespace ringside {
namespace {

using MatrixCells = std::vector<const NodeMatrix::Cell*>;
/// For each host, the partners that it finished a run with.
using Partners = std::vector<std::map<std::size_t, const NodeMatrix::Cell*>>;

template <typename Wanted>
MatrixCells cells_where(const MatrixCells& cells, Wanted wanted) {
  MatrixCells found;
  std::copy_if(cells.begin(), cells.end(), std::back_inserter(found), [&](const auto* cell) { return wanted(*cell); });
  return found;
}

std::vector<Place> places_of_cells(const MatrixCells& cells) {
  std::vector<Place> places;
  for (const NodeMatrix::Cell* cell : cells) places.push_back(cell->place);
  return places;
}

bool has_result(const NodeMatrix::Cell& cell) { return cell.busbw_gbs.has_value(); }

/// "5.1 to 7.4 GB/s".
std::string range_of_cells(const MatrixCells& all) {
  const MatrixCells cells = cells_where(all, has_result);
  if (cells.empty()) return "no result";
  const auto [low, high] = std::minmax_element(
      cells.begin(), cells.end(), [](const auto* a, const auto* b) { return a->busbw_gbs < b->busbw_gbs; });
  const std::string least = format_number(*(*low)->busbw_gbs);
  const std::string most = format_number(*(*high)->busbw_gbs);
  return (least == most ? least : least + " to " + most) + " GB/s";
}

/// A large group is written as ranges, if its names allow.
std::string group_in_words(const std::vector<std::string>& hosts) {
  const std::string ranges = compact_host_list(in_host_order(hosts));
  const std::string names = listed(hosts, 32);
  return hosts.size() > 12 && 2 * ranges.size() < names.size() ? ranges : names;
}

class MatrixReading {
 public:
  MatrixReading(const NodeMatrix& matrix, Findings& findings)
      : matrix_(matrix), findings_(findings), partners_(matrix.hosts.size()) {
    for (const NodeMatrix::Cell& cell : matrix.cells) {
      if (!cell.busbw_gbs && !cell.slow) {
        unfinished_.push_back(&cell);
        continue;
      }
      (cell.slow ? unexplained_ : fast_).push_back(&cell);
      partners_[cell.first][cell.second] = partners_[cell.second][cell.first] = &cell;
    }
  }

  /// Gives each host's group, named by its first host; all 0 if there are no groups.
  std::vector<std::size_t> explain() {
    list_unfinished();
    std::vector<std::size_t> groups(matrix_.hosts.size());
    if (unexplained_.empty() && fast_.size() > 1) {
      add(Code::nodes_alike, Severity::info, text("all {} results lie within {}.", fast_.size(), range_of_cells(fast_)),
          "", {});
    }
    if (unexplained_.empty()) return groups;
    blame_nodes();
    if (const std::vector<std::size_t> found = fast_groups(); blame_groups(found)) groups = found;
    blame_paths();
    return groups;
  }

 private:
  void add(Code code, Severity severity, const std::string& words, const char* next_step, const MatrixCells& cells) {
    std::set<std::string> hosts;
    for (const NodeMatrix::Cell* cell : cells) hosts.insert({matrix_.hosts[cell->first], matrix_.hosts[cell->second]});
    findings_.push_back({code,
                         severity,
                         matrix_.title + ": " + words,
                         next_step,
                         places_of_cells(cells),
                         {hosts.begin(), hosts.end()}});
  }

  std::string against_others() const { return fast_.empty() ? "" : ", where the others give " + range_of_cells(fast_); }

  std::string names_of(const MatrixCells& cells) const {
    std::vector<std::string> names;
    for (const NodeMatrix::Cell* cell : cells)
      names.push_back(matrix_.hosts[cell->first] + " with " + matrix_.hosts[cell->second]);
    return listed(names, 12);
  }

  bool is_fast_with_some(std::size_t host) const {
    return std::any_of(partners_[host].begin(), partners_[host].end(),
                       [](const auto& one) { return !one.second->slow; });
  }

  void mark_explained(const MatrixCells& cells) {
    std::erase_if(unexplained_, [&](const auto* cell) { return std::binary_search(cells.begin(), cells.end(), cell); });
  }

  /// Names the few nodes that all the unfinished pairs have between them, if there are such.
  void list_unfinished() {
    if (unfinished_.empty() || unfinished_.front()->first == unfinished_.front()->second) return;
    std::vector<std::string> common;
    for (MatrixCells left = unfinished_; !left.empty() && common.size() < 4;) {
      std::vector<int> counts(matrix_.hosts.size());
      for (const NodeMatrix::Cell* cell : left) {
        ++counts[cell->first];
        ++counts[cell->second];
      }
      const auto host = static_cast<std::size_t>(std::max_element(counts.begin(), counts.end()) - counts.begin());
      common.push_back(matrix_.hosts[host]);
      std::erase_if(left, [&](const auto* cell) { return cell->first == host || cell->second == host; });
    }
    const bool telling = common.size() < 4 && 2 * common.size() <= unfinished_.size();
    add(Code::unfinished_pairs, Severity::warning,
        text("{} gave no valid result: {}.{}", counted(std::ssize(unfinished_), "pair"), names_of(unfinished_),
             telling ? text(" Each includes {}.", join(common, " or ")) : ""),
        "Rerun them with NCCL_DEBUG=WARN, and read the port error counters of the nodes that they share.", unfinished_);
  }

  /// Slow alone, or with two partners or more, of which one is fast with another.
  bool is_suspect(std::size_t host) const {
    const auto& partners = partners_[host];
    if (is_fast_with_some(host)) return false;
    return partners.contains(host) ||
           (partners.size() > 1 && std::any_of(partners.begin(), partners.end(),
                                               [&](const auto& one) { return is_fast_with_some(one.first); }));
  }

  void blame_node(std::size_t host, const MatrixCells& own) {
    const bool alone = partners_[host].contains(host);
    const bool fails = cells_where(own, has_result).empty();
    const char* const slow_step =
        alone ? "Drain it. Check its NVLinks, clocks and PCIe link widths, and look for other processes."
              : "Drain it. Run it alone, then with each NIC in turn; check its link rates, ACS and GPUDirect.";
    add(fails ? Code::failed_node : Code::slow_node, Severity::error,
        text("{} gives {} {}{}.", matrix_.hosts[host], range_of_cells(own),
             alone ? "alone" : text("with each of its {} partners", own.size()), against_others()),
        fails ? "Drain it, and start from the first error in these logs." : slow_step, own);
    findings_.back().hosts = {matrix_.hosts[host]};
    findings_.back().blames = true;
    mark_explained(own);
  }

  void blame_nodes() {
    std::set<std::size_t> suspects;
    for (std::size_t host = 0; host < matrix_.hosts.size(); ++host) {
      if (is_suspect(host)) suspects.insert(host);
    }
    const MatrixCells slow = unexplained_;
    for (const std::size_t host : suspects) {
      const bool met_a_suspect = std::any_of(partners_[host].begin(), partners_[host].end(),
                                             [&](const auto& one) { return suspects.contains(one.first); });
      if (suspects.size() > most_unrelated_nodes && !met_a_suspect) continue;
      blame_node(host, cells_where(slow, [&](const auto& cell) { return cell.first == host || cell.second == host; }));
    }
  }

  /// Whether two hosts mostly agree about third ones, as those of one group do. One lucky pair then joins no groups.
  bool agree(std::size_t a, std::size_t b) const {
    int balance = 0;
    for (const auto& [third, cell] : partners_[a]) {
      if (const auto other = partners_[b].find(third); other != partners_[b].end())
        balance += cell->slow == other->second->slow ? 1 : -1;
    }
    return balance >= -1;
  }

  std::vector<std::size_t> fast_groups() const {
    std::vector<std::size_t> groups(matrix_.hosts.size());
    std::iota(groups.begin(), groups.end(), 0);
    for (const NodeMatrix::Cell* cell : fast_) {
      const auto [kept, gone] = std::minmax({groups[cell->first], groups[cell->second]});
      if (kept != gone && agree(cell->first, cell->second)) std::replace(groups.begin(), groups.end(), gone, kept);
    }
    return groups;
  }

  bool blame_groups(const std::vector<std::size_t>& groups) {
    std::map<std::size_t, std::vector<std::string>> members;
    for (std::size_t host = 0; host < groups.size(); ++host) members[groups[host]].push_back(matrix_.hosts[host]);
    std::erase_if(members, [](const auto& group) { return group.second.size() < 2; });
    const auto crosses = [&](const NodeMatrix::Cell& cell) {
      return groups[cell.first] != groups[cell.second] && members.contains(groups[cell.first]) &&
             members.contains(groups[cell.second]);
    };
    const MatrixCells between = cells_where(unexplained_, crosses);
    if (between.size() < 3 || between.size() < 4 * cells_where(fast_, crosses).size()) return false;
    std::string lists;
    int number = 0;
    for (const auto& [group, hosts] : members) lists += text(" Group {}: {}.", ++number, group_in_words(hosts));
    add(Code::slow_groups, Severity::error,
        text("the nodes form {} groups, with {} inside a group and {} between groups. That points to the fabric, not "
             "to a node.{}",
             members.size(), range_of_cells(fast_), range_of_cells(between), lists),
        "Find the switches that the groups hang on, and check the links between them: their number, rate, errors and "
        "routing. Until then, keep each job inside one group.",
        between);
    mark_explained(between);
    return true;
  }

  void blame_paths() {
    const MatrixCells paths = cells_where(unexplained_, [&](const auto& cell) {
      return is_fast_with_some(cell.first) && is_fast_with_some(cell.second);
    });
    if (!paths.empty()) {
      add(Code::slow_path, Severity::error,
          text("{} {} {}{}. Each of these nodes is fast with another partner, so the path between them is slow.",
               names_of(paths), paths.size() == 1 ? "gives" : "give", range_of_cells(paths), against_others()),
          "Repeat it on a quiet fabric. If it stays slow, trace the route (ibtracert), and check its links and "
          "adaptive routing.",
          paths);
    }
    mark_explained(paths);
    if (unexplained_.empty()) return;
    add(Code::slow_pair, Severity::error,
        text("{} {} {}{}. These runs can't tell a slow node from a slow path.", names_of(unexplained_),
             unexplained_.size() == 1 ? "gives" : "give", range_of_cells(unexplained_), against_others()),
        "Run each of these nodes with a node of a fast pair and with the others, and check all the logs together.",
        unexplained_);
  }

  const NodeMatrix& matrix_;
  Findings& findings_;
  Partners partners_;
  // These keep the order of the matrix's cells.
  MatrixCells fast_;
  MatrixCells unexplained_;
  MatrixCells unfinished_;
};

/// For the hosts in `order`, which has those of a group side by side. A lone host is no group, and nor are all.
std::vector<int> group_numbers(const std::vector<std::size_t>& groups, const std::vector<std::size_t>& order) {
  std::map<std::size_t, std::size_t> sizes;
  for (const std::size_t group : groups) ++sizes[group];
  std::vector<int> numbers(order.size());
  int number = 0;
  for (std::size_t at = 0; at < order.size() && sizes.size() > 1; ++at) {
    if (sizes[groups[order[at]]] < 2) continue;
    if (at == 0 || groups[order[at - 1]] != groups[order[at]]) ++number;
    numbers[at] = number;
  }
  return numbers;
}

}  // namespace

void explain_matrix(NodeMatrix& matrix, Findings& findings) {
  const std::vector<std::size_t> groups = MatrixReading(matrix, findings).explain();
  std::vector<std::size_t> order(groups.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) { return groups[a] < groups[b]; });
  const std::vector<std::string> hosts = matrix.hosts;
  std::vector<std::size_t> moved_to(order.size());
  for (std::size_t at = 0; at < order.size(); ++at) {
    moved_to[order[at]] = at;
    matrix.hosts[at] = hosts[order[at]];
  }
  matrix.groups = group_numbers(groups, order);
  for (NodeMatrix::Cell& cell : matrix.cells)
    std::tie(cell.first, cell.second) = std::minmax(moved_to[cell.first], moved_to[cell.second]);
}

}  // namespace ringside
