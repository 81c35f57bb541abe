#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/finding.h"

namespace ringside {

/// From best to worst: bad outranks can't tell, which outranks good.
enum class Verdict : std::uint8_t {
  planned,   // nothing was run
  pass,      // shown to be good
  unjudged,  // can't tell
  fail,      // shown to be too slow
  invalid,   // the run died, is not whole, or gave wrong data
};

std::string_view name_of(Verdict verdict);
/// 0 for good, 1 for bad, and 3 for can't tell.
int exit_status_of(Verdict verdict);

/// Whether it is a warning that stands in the way of a pass.
bool is_doubt(const Finding& finding);
/// The rule behind every verdict. An error is bad. Otherwise a pass takes a proof, and no doubt.
Verdict verdict_of(const Findings& findings);
/// The verdict on something whose speed is shown elsewhere to be good.
Verdict verdict_given_proof(const Findings& findings);

/// Those at fault, sorted.
struct Blamed {
  std::vector<int> ranks;
  std::vector<std::string> hosts;
};

/// From the errors and warnings that blame somebody. Only a bad verdict blames anybody.
Blamed blamed_by(const Findings& findings, Verdict verdict);
/// "rank 3, gpu01"; empty for nobody.
std::string blamed_in_words(const Blamed& blamed);

}  // namespace ringside
