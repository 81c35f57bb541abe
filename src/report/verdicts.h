#pragma once

// What CI systems, monitoring and schedulers are told. It is read from a command's JSON, whose keys are the contract
// that all commands share, so a new command needs no code for these formats. A **case** is any object with a `verdict`
// in a list at the top of that JSON: a run of `check`, a comparison, a case of a plan.

#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/verdict.h"
#include "report/report.h"

namespace ringside {

/// A verdict as a command words it, such as "slower", and in the terms that all commands share.
struct WordedVerdict {
  std::string word;
  Verdict meaning = Verdict::unjudged;  // which is also that of an unknown word
};

struct CaseVerdict {
  std::string list;  // its key in the JSON: "runs"
  std::string name;  // unique in its list, and the same from one day to the next
  WordedVerdict verdict;
  std::string collective;
  std::vector<std::string> hosts;
  std::string file;
  std::string remarks;                   // its codes, summary and reason
  std::map<std::string, double> values;  // by their keys, which end in their units: "peak_busbw_gbs"
};

struct Verdicts {
  std::string command;
  std::string plan;  // its name, or empty
  std::string date;  // empty if unknown
  std::string headline;
  WordedVerdict verdict;
  Findings findings;
  Blamed blamed;
  std::vector<CaseVerdict> cases;
  std::set<std::string> hosts;  // all that took part
};

/// Throws an InputError for a result that has no verdict.
Verdicts verdicts_of(const Report& report, const std::string& command);

/// Of a command that ended on bad input.
Verdicts verdicts_of_error(const std::string& command, const std::string& message);

std::string render_junit(const Verdicts& verdicts);
std::string render_prometheus(const Verdicts& verdicts);

}  // namespace ringside
