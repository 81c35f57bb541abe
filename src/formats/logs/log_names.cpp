#include "formats/logs/log_names.h"

#include <array>
#include <filesystem>

#include "formats/logs/scan.h"

namespace ringside {
namespace {

/// What people keep beside their logs, often as a .log or .out file too.
constexpr auto side_file_words = std::to_array<std::string_view>(
    {"readme",    "note",     "notes",    "todo",     "build",  "make",        "cmake",    "compile",
     "configure", "config",   "install",  "setup",    "env",    "environment", "modules",  "versions",
     "host",      "hosts",    "hostfile", "nodelist", "smi",    "topo",        "topology", "lscpu",
     "lspci",     "dmesg",    "ibstat",   "sinfo",    "squeue", "sacct",       "summary",  "report",
     "command",   "commands", "nohup",    "submit",   "err",    "stderr"});

/// The parts of a file's name, in lower case, without the suffix of any compression.
struct LogName {
  std::string job;  // the path without its extension
  std::string stem;
  std::string extension;  // with '#' for each number, as PBS's is ".o1234"
  std::string pattern;    // the whole name, likewise
};

LogName log_name_of(const std::string& given) {
  const std::filesystem::path path = scan::without_compression_suffix(lower(given));
  return {(path.parent_path() / path.stem()).string(), path.stem().string(), without_numbers(path.extension().string()),
          without_numbers(path.filename().string())};
}

std::vector<std::string> words_in_name(std::string stem) {
  std::replace_if(stem.begin(), stem.end(), [](char c) { return c < 'a' || c > 'z'; }, ' ');
  const std::vector<std::string_view> words = split_blanks(stem);
  return {words.begin(), words.end()};
}

}  // namespace

std::string without_numbers(std::string_view name) {
  std::string pattern;
  for (const char c : name) {
    if (!is_digit(c) || !pattern.ends_with('#')) pattern += is_digit(c) ? '#' : c;
  }
  return pattern;
}

bool is_readme_name(const std::string& path) { return log_name_of(path).stem.starts_with("readme"); }

bool is_document_name(const std::string& path) {
  const LogName name = log_name_of(path);
  return scan::is_one_of(name.extension, {".md", ".markdown", ".rst", ".html", ".htm"}) ||
         name.stem.starts_with("readme") || name.stem.starts_with("note") || name.stem == "todo";
}

void LogNames::add(const std::string& path) {
  const LogName name = log_name_of(path);
  // A job that has nothing to complain of leaves its standard error empty, whatever the others wrote to theirs.
  if (name.extension == ".err" || name.extension == ".e#" || name.stem == "stderr") return;
  jobs_.insert(name.job);
  patterns_.insert(name.pattern);
  extensions_.insert(name.extension);
  for (std::string& word : words_in_name(name.stem)) words_.insert(std::move(word));
}

bool LogNames::is_like(const std::string& path, bool empty) const {
  const LogName name = log_name_of(path);
  if (patterns_.contains(name.pattern)) return true;
  const std::vector<std::string> words = words_in_name(name.stem);
  const bool side_file = std::any_of(words.begin(), words.end(), [&](const std::string& word) {
    return scan::is_one_of(word, side_file_words) && !words_.contains(word);
  });
  if (side_file || jobs_.contains(name.job)) return false;
  const bool of_jobs = scan::is_one_of(name.extension, {".log", ".out", ".o#", ".stdout"});
  // Anything may be a .txt or a .json, but few such files are empty or have a letter for a name.
  if (extensions_.contains(name.extension))
    return of_jobs || (!name.extension.empty() && (empty || name.stem.size() == 1));
  return of_jobs && empty;
}

}  // namespace ringside
