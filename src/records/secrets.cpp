#include "records/secrets.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "core/text.h"

namespace ringside {
namespace {

constexpr auto setting_families = std::to_array<std::string_view>(
    {"NCCL_",  "RCCL_",  "OFI_NCCL_", "TORCH_NCCL_", "NVSHMEM_",  "GLOO_",     "FI_",       "UCX_",       "UCC_",
     "HCOLL_", "SHARP_", "PSM2_",     "PSM3_",       "OMPI_MCA_", "PRTE_MCA_", "PMIX_MCA_", "MPIR_CVAR_", "MPICH_",
     "I_MPI_", "MV2_",   "CUDA_",     "HIP_",        "HSA_",      "ROCR_",     "OMP_"});
constexpr auto single_settings = std::to_array<std::string_view>(
    {"PATH", "LD_LIBRARY_PATH", "LD_PRELOAD", "HYDRA_LAUNCHER_EXTRA_ARGS", "GPU_MAX_HW_QUEUES", "RDMAV_FORK_SAFE",
     "OMPI_ALLOW_RUN_AS_ROOT", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM"});

/// A shorter value, such as 1 or true, occurs in a log by chance.
constexpr std::size_t shortest_searched_value = 6;
constexpr std::size_t shortest_password = 3;

bool is_name_character(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

bool is_variable_name(std::string_view word) {
  return !word.empty() && !is_digit(word.front()) && std::all_of(word.begin(), word.end(), is_name_character);
}

bool is_in_capitals(std::string_view name) {
  return is_variable_name(name) && std::none_of(name.begin(), name.end(), [](char c) { return c >= 'a' && c <= 'z'; });
}

/// "--api-key" as "API_KEY".
std::string as_variable_name(std::string_view option) {
  std::string name(option.substr(std::min(option.find_first_not_of('-'), option.size())));
  for (char& c : name) c = is_name_character(c) ? static_cast<char>(std::toupper(static_cast<unsigned char>(c))) : '_';
  return name;
}

bool names_a_secret(std::string_view name) {
  // The short ones count only as whole words: NCCL_IB_PKEY is a partition's number.
  constexpr auto parts = std::to_array<std::string_view>(
      {"SECRET", "TOKEN", "PASSW", "PASSPHRASE", "CREDENTIAL", "APIKEY", "ACCESSKEY", "COOKIE", "BEARER", "LICENSE",
       "_KEY_", "_KEYS_", "_AUTH_", "_AUTHORIZATION_", "_PASS_", "_PWD_", "_PRIVATE_", "_PRECONDITION_TRANSPORTS_"});
  const std::string padded = "_" + as_variable_name(name) + "_";
  return std::any_of(parts.begin(), parts.end(), [&](auto part) { return padded.find(part) != std::string::npos; });
}

/// A value inside a word, and the variable that it is or could be in.
struct NamedSpan {
  std::size_t first = 0;
  std::size_t size = 0;
  std::string name;
  bool variable = false;  // the word sets that variable
};

/// The "user:password" of a URL; empty if there is none.
NamedSpan login_in(std::string_view word) {
  const std::size_t scheme = word.find("://");
  if (scheme == std::string_view::npos) return {};
  const std::size_t end = word.find_first_of("@/ ", scheme + 3);
  if (end == std::string_view::npos || word[end] != '@') return {};
  return {scheme + 3, end - scheme - 3, "LOGIN"};
}

/// The query of the first URL from `from` on, which may be a signature; empty if there is none.
NamedSpan query_in(std::string_view line, std::size_t from = 0) {
  for (std::size_t at = line.find("://", from); at != std::string_view::npos; at = line.find("://", at)) {
    at = line.find_first_of("? ", at);
    if (at != std::string_view::npos && line[at] == '?')
      return {at + 1, std::min(line.find_first_of(" '\"", at), line.size()) - at - 1, "QUERY"};
  }
  return {};
}

bool is_shown(std::string_view name, std::string_view value) {
  return value.empty() || (is_known_setting(name) && login_in(value).size == 0 && query_in(value).size == 0);
}

/// Slurm's list, as in "ALL,A=1,B=2", from `first` on.
std::vector<NamedSpan> exported_in(std::string_view word, std::size_t first) {
  std::vector<NamedSpan> spans;
  while (first < word.size()) {
    const std::size_t end = std::min(word.find(',', first), word.size());
    if (const std::size_t sign = word.find('=', first); sign < end)
      spans.push_back({sign + 1, end - sign - 1, as_variable_name(word.substr(first, sign - first)), true});
    first = end + 1;
  }
  return spans;
}

std::vector<NamedSpan> values_in_word(const std::vector<std::string>& words, std::size_t index) {
  const std::string_view word = words[index];
  const auto earlier = [&](std::size_t back) { return index < back ? std::string_view() : words[index - back]; };
  if (earlier(2) == "-genv" || earlier(2) == "-env") {
    if (is_variable_name(earlier(1))) return {{0, word.size(), std::string(earlier(1)), true}};
  }
  if (earlier(1) == "--export") return exported_in(word, 0);
  if (word.starts_with("--export=")) return exported_in(word, word.find('=') + 1);
  const bool after_flag = earlier(1) == "-x" || earlier(1) == "-genv" || earlier(1) == "-env" || earlier(1) == "--env";
  // The name may follow an option's own sign, as in --env=A=1.
  for (std::size_t first = 0, sign = word.find('='); sign != std::string_view::npos;
       first = sign + 1, sign = word.find('=', first)) {
    const std::string_view name = word.substr(first, sign - first);
    if (is_in_capitals(name) || (after_flag && is_variable_name(name)))
      return {{sign + 1, word.size() - sign - 1, std::string(name), true}};
    if (names_a_secret(name)) return {{sign + 1, word.size() - sign - 1, as_variable_name(name)}};
  }
  const bool after_option = earlier(1).starts_with('-') || earlier(2).ends_with("mca");
  if (after_option && earlier(1).find('=') == std::string_view::npos && names_a_secret(earlier(1)) &&
      !word.starts_with('-'))
    return {{0, word.size(), as_variable_name(earlier(1))}};
  const NamedSpan login = login_in(word);
  return login.size > 0 ? std::vector{login} : std::vector<NamedSpan>{};
}

std::vector<NamedSpan> secrets_in_word(const std::vector<std::string>& words, std::size_t index) {
  std::vector<NamedSpan> spans = values_in_word(words, index);
  std::erase_if(spans, [&](const NamedSpan& span) {
    return is_shown(span.name, std::string_view(words[index]).substr(span.first, span.size));
  });
  return spans;
}

/// A line that was cut short may end in the beginning of a long value.
void replace_value(std::string& line, const std::string& value, const std::string& with) {
  const std::string_view head = std::string_view(value).substr(0, shortest_searched_value);
  for (std::size_t at = line.find(head); at != std::string::npos; at = line.find(head, at)) {
    const std::string_view rest = std::string_view(line).substr(at);
    const auto common = static_cast<std::size_t>(
        std::mismatch(value.begin(), value.end(), rest.begin(), rest.end()).first - value.begin());
    const bool found = common == value.size() || common == rest.size() || rest.substr(common).starts_with("...");
    if (found) line.replace(at, common, with);
    at += found ? with.size() : 1;
  }
}

void hide_assignments(std::string& line) {
  for (std::size_t sign = line.find('='); sign != std::string::npos; sign = line.find('=', sign + 1)) {
    std::size_t first = sign;
    while (first > 0 && is_name_character(line[first - 1])) --first;
    const std::string name = line.substr(first, sign - first);
    const bool variable = is_in_capitals(name) && name.find('_') != std::string::npos;
    if ((!variable && !names_a_secret(name)) || is_known_setting(name) || sign + 1 == line.size()) continue;
    const char quote = line[sign + 1];
    const bool quoted = quote == '"' || quote == '\'';
    const std::size_t start = sign + (quoted ? 2 : 1);
    const std::size_t end = std::min(quoted ? line.find(quote, start) : line.find_first_of(" \t)", start), line.size());
    if (end > start && line[start] != '$') line.replace(start, end - start, "$" + name);
  }
}

std::string shell_word_without(const std::string& word, const std::vector<NamedSpan>& spans) {
  std::string shown;
  std::size_t done = 0;
  for (const NamedSpan& span : spans) {
    if (span.first > done) shown += shell_word(word.substr(done, span.first - done));
    shown += text("\"${}\"", span.name);
    done = span.first + span.size;
  }
  return spans.empty() || done < word.size() ? shown + shell_word(word.substr(done)) : shown;
}

/// Where a word repeats one of the values under another name, or none.
std::vector<NamedSpan> repeated_in(const std::string& word, const Environment& values) {
  for (const auto& [name, value] : values) {
    const std::size_t at = value.size() < shortest_searched_value ? std::string::npos : word.find(value);
    if (at != std::string::npos && (names_a_secret(name) || word == value)) return {{at, value.size(), name}};
  }
  return {};
}

}  // namespace

bool is_known_setting(std::string_view name) {
  const auto begins = [&](std::string_view family) { return name.starts_with(family); };
  return std::find(single_settings.begin(), single_settings.end(), name) != single_settings.end() ||
         (std::any_of(setting_families.begin(), setting_families.end(), begins) && !names_a_secret(name));
}

Environment variables_set_by(const std::vector<std::string>& words) {
  Environment environment;
  for (std::size_t i = 0; i < words.size(); ++i) {
    for (const NamedSpan& span : values_in_word(words, i)) {
      if (span.variable)
        environment = overlaid(std::move(environment), {{span.name, words[i].substr(span.first, span.size)}});
    }
  }
  return environment;
}

void Secrets::add(std::string_view name, std::string_view value) {
  const auto same = [&](const auto& known) { return known.first == name && known.second == value; };
  if (!is_shown(name, value) && std::none_of(values_.begin(), values_.end(), same)) values_.emplace_back(name, value);
}

void Secrets::add(const Environment& environment) {
  for (const auto& [name, value] : environment) add(name, value);
}

void Secrets::add(const std::vector<std::string>& words) {
  for (std::size_t i = 0; i < words.size(); ++i) {
    for (const NamedSpan& span : secrets_in_word(words, i)) add(span.name, words[i].substr(span.first, span.size));
  }
}

std::string Secrets::stand_in(std::string_view name, std::string_view value) const {
  int number = 0;
  for (const auto& known : values_) {
    number += known.first == name ? 1 : 0;
    if (known.first == name && known.second == value && number > 1) return text("(hidden {})", number);
  }
  return "(hidden)";
}

std::string Secrets::hidden(std::string line) const {
  // One value may hold another.
  Environment longest_first = values_;
  std::stable_sort(longest_first.begin(), longest_first.end(),
                   [](const auto& a, const auto& b) { return a.second.size() > b.second.size(); });
  for (const auto& [name, value] : longest_first) {
    if (value.size() >= (names_a_secret(name) ? shortest_password : shortest_searched_value))
      replace_value(line, value, "$" + name);
  }
  for (NamedSpan query = query_in(line); query.size > 0; query = query_in(line, query.first))
    line.replace(query.first, query.size, "$" + query.name);
  hide_assignments(line);
  return line;
}

Environment Secrets::hidden(Environment environment) const {
  for (auto& [name, value] : environment) {
    if (!is_shown(name, value)) value = stand_in(name, value);
  }
  return environment;
}

std::vector<std::string> Secrets::hidden(std::vector<std::string> words) const {
  const std::vector<std::string> plain = words;
  for (std::size_t i = 0; i < words.size(); ++i) {
    std::vector<NamedSpan> spans = secrets_in_word(plain, i);
    if (spans.empty()) spans = repeated_in(plain[i], values_);
    for (auto span = spans.rbegin(); span != spans.rend(); ++span)
      words[i].replace(span->first, span->size, stand_in(span->name, plain[i].substr(span->first, span->size)));
  }
  return words;
}

std::string Secrets::shell_line(const CommandLine& command) const {
  std::vector<std::string> pieces;
  pieces.reserve(command.environment.size() + command.words.size());
  for (const auto& [name, value] : command.environment)
    pieces.push_back(is_shown(name, value) ? text("{}={}", name, shell_word(value)) : text("{0}=\"${0}\"", name));
  for (std::size_t i = 0; i < command.words.size(); ++i) {
    const std::string& word = command.words[i];
    std::vector<NamedSpan> spans = secrets_in_word(command.words, i);
    if (spans.empty()) spans = repeated_in(word, values_);
    pieces.push_back(i == 0 ? to_string(CommandLine{.words = {word}}) : shell_word_without(word, spans));
  }
  return join(pieces, " ");
}

void Secrets::hide_in(Case& one) const {
  one.environment = hidden(one.environment);
  one.variant.environment = hidden(one.variant.environment);
  one.variant.launcher_options = hidden(one.variant.launcher_options);
  one.variant.arguments = hidden(one.variant.arguments);
  one.reason = hidden(one.reason);
  for (Attempt& attempt : one.earlier_attempts) attempt.reason = hidden(attempt.reason);
}

Secrets secrets_of(const Plan& plan) {
  Secrets secrets;
  secrets.add(plan.environment);
  for (const auto* words : {&plan.launcher_options, &plan.arguments, &plan.ssh.options}) secrets.add(*words);
  for (const PlanTopology& topology : plan.topologies) {
    secrets.add(topology.environment);
    for (const auto& each : topology.collective_environment) secrets.add(each.second);
  }
  for (const PlanVariant& variant : plan.variants) {
    secrets.add(variant.environment);
    secrets.add(variant.launcher_options);
    secrets.add(variant.arguments);
  }
  for (const Plan::Stage& stage : plan.stages) secrets.add(stage.environment);
  secrets.add(plan.debug.environment);
  secrets.add(plan.debug.arguments);
  return secrets;
}

}  // namespace ringside
