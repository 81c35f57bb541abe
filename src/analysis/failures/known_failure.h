#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "analysis/advice.h"
#include "analysis/check/facts.h"
#include "core/code.h"
#include "core/text.h"

namespace ringside {

/// What a message says about the job's fate.
enum class Gravity : std::uint8_t {
  root,        // as fatal_here, but never the effect of another failure, so it is the cause even if it is printed last
  fatal,       // it ends a job, and says why
  fatal_here,  // likewise, and the fault is on the rank or host that printed it
  vague,       // it ends a job, but a more telling message may say why
  degrading,   // a job can go on after it
  victim,      // it follows from what happened on another rank
  echo,        // it only says that the job ended
  harmless,
};

/// The messages of one kind that a run printed, the earliest first.
struct Symptom {
  const Evidence& evidence;
  FactList lines;

  std::string_view first() const { return lines.front()->value; }
  /// Whether a line has one of the phrases, written as in KnownFailure.
  bool says(std::string_view phrases) const;
};

struct Explanation {
  std::string meaning;
  std::vector<AdviceStep> steps;
  std::vector<int> culprits;  // where the message names other ranks than the one that printed it
};

/// A kind of warning or error. A new one is a row in one of this folder's tables.
struct KnownFailure {
  Code code{};
  Gravity gravity = Gravity::fatal;
  /// Alternatives are separated by '|', and parts that must all appear by '&'. They are looked for in the message and
  /// the name of its source file, in any letter case.
  std::string_view phrases;
  /// A sentence, or a function where the meaning or the advice depends on the log. An echo has neither.
  std::variant<const char*, Explanation (*)(const Symptom&)> meaning = "";
  const char* advice = "";   // goes with a sentence
  const char* setting = "";  // that the advice makes, as in AdviceStep
};

// In the order in which they are tried. The first row that matches counts.
std::span<const KnownFailure> harmless_messages();
std::span<const KnownFailure> resource_failures();
std::span<const KnownFailure> gpu_failures();
std::span<const KnownFailure> transport_failures();
std::span<const KnownFailure> rdma_failures();
std::span<const KnownFailure> libfabric_failures();
std::span<const KnownFailure> mpi_failures();
std::span<const KnownFailure> connection_failures();
std::span<const KnownFailure> process_failures();

/// What is wrong with the addresses that the hosts announce, or with the one in `line`. Its meaning is empty if nothing
/// is.
Explanation address_trouble(const Evidence& evidence, std::string_view line);

}  // namespace ringside
