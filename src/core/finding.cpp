#include "core/finding.h"

#include <algorithm>
#include <tuple>

#include "core/code.h"
#include "core/parse_code.h"
#include "core/text.h"

namespace ringside {
namespace {

struct CodeRow {
  std::string_view name;
  Role role;
};

#define RINGSIDE_CODE_ROW(name, role) {#name, Role::role},
constexpr CodeRow code_rows[] = {RINGSIDE_CODES(RINGSIDE_CODE_ROW)};
#undef RINGSIDE_CODE_ROW

}  // namespace

std::string name_of(Code code) {
  std::string name(code_rows[static_cast<std::size_t>(code)].name);
  std::replace(name.begin(), name.end(), '_', '-');
  return name;
}

std::vector<std::string> names_of(const std::vector<Code>& codes) {
  std::vector<std::string> names;
  names.reserve(codes.size());
  for (const Code code : codes) names.push_back(name_of(code));
  return names;
}

Code parse_code(std::string_view name) {
#define RINGSIDE_CODE_VALUE(code, role) Code::code,
  static const std::vector<std::string> names = names_of({RINGSIDE_CODES(RINGSIDE_CODE_VALUE)});
#undef RINGSIDE_CODE_VALUE
  return static_cast<Code>(position_among(name, names, "finding"));
}

Role role_of(Code code) { return code_rows[static_cast<std::size_t>(code)].role; }

const Finding* find_code(const Findings& findings, Code code) {
  const auto found = std::find_if(findings.begin(), findings.end(), [&](auto& one) { return one.code == code; });
  return found == findings.end() ? nullptr : &*found;
}

void sort_findings(Findings& findings) {
  const auto rank = [](const Finding& one) {
    const Role role = role_of(one.code);
    const bool error = one.severity == Severity::error;
    // A run that is merely in doubt must not come before one that is shown to be bad.
    const Role place = role == Role::failure && !error ? Role::doubt : role;
    return std::tuple(one.severity == Severity::info, place, !error);
  };
  std::stable_sort(findings.begin(), findings.end(), [&](auto& a, auto& b) { return rank(a) < rank(b); });
}

}  // namespace ringside
