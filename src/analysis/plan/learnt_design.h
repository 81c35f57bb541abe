#pragma once

#include "analysis/plan/checked_cases.h"

namespace ringside {

/// In a run folder: a line for each NIC of the best node that has no driver.
constexpr const char* idle_cards_name = "machine/nics-without-driver.txt";

/// A guessed machine has the NICs that the best node showed, and so copies a fault that all nodes share. Gives a doubt
/// if those NICs are less than such a node or such a card usually has, and no setting or threshold says that they are
/// meant to be.
Findings doubts_about_design(const Manifest& manifest, const CheckedCases& checked, const CheckOptions& options);

}  // namespace ringside
