#include "formats/logs/inference.h"

#include <cmath>
#include <limits>

#include "core/code.h"
#include "core/units.h"
#include "formats/logs/scan.h"

namespace ringside {
namespace {

/// The values of busbw / algbw that every row allows, given two printed decimals.
struct FactorRange {
  double low = 0;
  double high = std::numeric_limits<double>::infinity();
};

FactorRange factor_range(const Run& run) {
  FactorRange range;
  for (const Row& row : run.rows) {
    if (!row.algbw_gbs || !row.busbw_gbs) continue;
    // From 1000 on, recent versions drop decimals to keep the column's width.
    const double rounding = std::max(*row.algbw_gbs, *row.busbw_gbs) < 1000 ? 0.00501 : 0.51;
    if (*row.algbw_gbs <= rounding) continue;
    range.low = std::max(range.low, (*row.busbw_gbs - rounding) / (*row.algbw_gbs + rounding));
    range.high = std::min(range.high, (*row.busbw_gbs + rounding) / (*row.algbw_gbs - rounding));
  }
  return range;
}

/// For a table whose count is one rank's part of the size.
std::vector<Collective> collectives_that_divide(const TableClues& clues) {
  using enum Collective;
  if (clues.rooted) return {gather, scatter};
  if (clues.reduces) return {reduce_scatter};
  if (clues.blank_operator) return {clues.counts_wrong ? hypercube : alltoall};
  if (!clues.counts_wrong || clues.in_place_checked) return {allgather};
  if (clues.checked) return {alltoall};
  return {allgather, alltoall};
}

std::vector<Collective> collectives_that_do_not_divide(const Run& run, const TableClues& clues) {
  using enum Collective;
  if (clues.rooted) return {clues.reduces ? reduce : broadcast};
  if (!clues.reduces) return {sendrecv};
  const FactorRange factor = factor_range(run);
  if (!clues.counts_wrong || clues.in_place_checked || factor.low > 1.01 || factor.high < 0.5) return {allreduce};
  if (clues.checked || (run.ranks > 2 && factor.high < 1.3)) return {sendrecv};
  return {allreduce, sendrecv};
}

/// The collectives whose tables look like this one; empty if there is nothing to go by.
std::vector<Collective> possible_collectives(const Run& run, const TableClues& clues) {
  if (!clues.shares) return {};
  if (*clues.shares > 1.5) return collectives_that_divide(clues);
  std::vector<Collective> possible = collectives_that_do_not_divide(run, clues);
  if (run.ranks != 1) return possible;
  // With one rank, the count covers the whole size in either case.
  if (!clues.reduces && !clues.rooted && clues.counts_wrong) possible.clear();
  for (const Collective collective : collectives_that_divide(clues)) possible.push_back(collective);
  return possible;
}

bool in_file_name(Collective collective, std::string_view path) {
  return scan::has(without_separators(scan::file_name(path)), without_separators(name_of(collective)));
}

std::string alternatives(const std::vector<Collective>& collectives) {
  std::vector<std::string> names;
  names.reserve(collectives.size());
  for (const Collective collective : collectives) names.emplace_back(name_of(collective));
  return join(names, " or ");
}

}  // namespace

void infer_collective(Run& run, const TableClues& clues, std::optional<Collective> announced, LogFile& file) {
  const std::vector<Collective> possible = possible_collectives(run, clues);
  const auto fits = [&](std::optional<Collective> collective) {
    if (!collective) return false;
    // These two print like a commoner collective in some versions.
    if (collective == Collective::alltoallv || collective == Collective::hypercube) return clues.shares != 1.0;
    return possible.empty() || std::find(possible.begin(), possible.end(), *collective) != possible.end();
  };
  const auto infer = [&](Collective collective, std::string_view source) {
    run.collective = collective;
    file.facts.add(Topic::note, "collective", text("inferred from {}", source), run.place);
    file.note(Code::collective_inferred, Severity::info,
              text("The log doesn't name its collective; {} was inferred from {}.", name_of(collective), source), "",
              run.place);
  };
  const std::optional<Collective> given = file.options.collective;
  std::vector<Collective> named = possible;
  std::erase_if(named, [&](Collective collective) { return !in_file_name(collective, run.place.file); });

  if (announced && fits(announced) && (!fits(given) || given == announced)) {
    infer(*announced, "the program named above the table");
  } else if (given) {
    run.collective = given;
    if (fits(given)) return;
    file.note(
        Code::collective_doubtful, Severity::warning,
        text("--collective says {}, but the table's cells are those of {}.", name_of(*given), alternatives(possible)),
        "Check --collective, or leave it out.", run.place);
  } else if (possible.size() == 1) {
    infer(possible.front(), "the table's cells");
  } else if (named.size() == 1) {
    infer(named.front(), "the table's cells and the file's name");
  } else if (!run.rows.empty()) {
    file.note(Code::collective_unknown, Severity::warning,
              possible.empty() ? "The log doesn't name its collective."
                               : text("The log doesn't name its collective, which may be {}.", alternatives(possible)),
              "Give it with --collective.", run.place);
  }
}

std::optional<int> ranks_from_numbers(const Run& run, const TableClues& clues) {
  if (run.collective == Collective::alltoallv) return std::nullopt;
  if (const double shares = clues.shares.value_or(0); shares > 1.5) {
    return shares == std::round(shares) && shares <= most_ranks ? std::optional(static_cast<int>(shares))
                                                                : std::nullopt;
  }
  const FactorRange factor = factor_range(run);
  if (run.collective != Collective::allreduce || factor.high >= 2 || factor.low > factor.high) return std::nullopt;
  // The factor is 2 - 2 / n.
  const double fewest = std::ceil(2 / (2 - factor.low));
  if (fewest != std::floor(2 / (2 - factor.high)) || fewest > most_ranks) return std::nullopt;
  return static_cast<int>(fewest);
}

}  // namespace ringside
