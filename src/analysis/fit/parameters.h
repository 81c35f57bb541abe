#pragma once

#include <span>
#include <string>
#include <vector>

#include "hardware/keys.h"
#include "hardware/spec.h"

namespace ringside {

/// A value of the machine that the fit may move. All three figures are above zero.
struct FitParameter {
  std::string path;
  ValueKind kind = ValueKind::number;
  double start = 0;
  double min = 0;
  double max = 0;

  /// As --set takes it.
  std::string key() const;
  /// A threshold, on which times depend in jumps. It is searched among powers of two.
  bool stepped() const { return kind == ValueKind::bytes; }
};

struct ParameterChoice {
  std::vector<std::string> free;  // KEY or KEY=LEAST:MOST, beside those that the file offers
  std::vector<std::string> hold;  // keys to leave alone; "all" leaves only `free`
};

/// The values to which the file gives a range or, if it gives none, its latencies, efficiencies and overheads.
std::vector<FitParameter> choose_parameters(const MachineSpec& spec, const ParameterChoice& choice);

/// `spec` with each value that has a `datasheet` figure set back to that.
MachineSpec with_datasheet_values(MachineSpec spec);

/// `spec` with these values, whose natural logarithms are given.
MachineSpec with_parameters(MachineSpec spec, const std::vector<FitParameter>& parameters,
                            std::span<const double> logarithms);

}  // namespace ringside
