#include "cli/output_checks.h"

#include <filesystem>
#include <set>

#include "core/text.h"
#include "formats/logs/log_source.h"
#include "formats/logs/own_report.h"
#include "formats/output_file.h"
#include "formats/plans/manifest_file.h"

namespace ringside {
namespace {

using FilePath = std::filesystem::path;

bool names_output(const GivenWord& given) {
  static const std::set<std::string> outputs{"--output", "--save", "--save-schedule", "--timeline",
                                             "--plan",   "--env",  "--tuner"};
  return outputs.contains(given.option);
}

/// Whether the folder holds the file, or a link to it.
bool folder_holds(const FilePath& folder, const FilePath& file) {
  using Walk = std::filesystem::recursive_directory_iterator;
  std::error_code error;
  for (Walk at(folder, std::filesystem::directory_options::skip_permission_denied, error); !error && at != Walk();
       at.increment(error)) {
    std::error_code absent;
    if (std::filesystem::equivalent(at->path(), file, absent)) return true;
  }
  return false;
}

/// A list of hosts, which may be empty, is known only by its name.
bool holds_own_report(const std::string& path) {
  return path.ends_with(".drain") || is_own_report(LogSource(open_input(path)).head());
}

void refuse_replacing_input(const GivenWord& output, const GivenWord& input) {
  std::error_code absent;
  // As when a machine is fitted again.
  if (output.option == "--save" && input.option == "--machine") return;
  if (std::filesystem::equivalent(output.word, input.word == "-" ? "/dev/stdin" : input.word, absent))
    throw InputError({output.word}, text("{} would replace this file, which is also an input", output.option));
  // Ringside reads nothing from where new run folders go, nor from a recorded program's arguments.
  if (input.option == "--folder" || input.option == "COMMAND" || !std::filesystem::is_directory(input.word, absent))
    return;
  if (folder_holds(input.word, output.word) && !holds_own_report(output.word)) {
    throw InputError({output.word},
                     text("{} would replace this file, which is also an input: it lies in {}, and is no earlier report",
                          output.option, in_quotes(input.word)));
  }
}

/// `file` is without links. It need not exist, as a run that is resumed may yet write it.
void refuse_replacing_run_record(const GivenWord& output, const FilePath& file) {
  const FilePath folder = file.parent_path();
  const bool record =
      (file.filename() == manifest_file_name || file.filename() == plan_copy_name) && is_run_folder(folder);
  const bool log = file.extension() == ".log" && folder.has_relative_path() && is_run_folder(folder.parent_path());
  if (record || log)
    throw InputError({output.word}, text("{} would replace this file, which belongs to a run folder", output.option));
}

}  // namespace

void check_outputs(const std::vector<GivenWord>& words) {
  std::set<FilePath> files;
  for (const GivenWord& output : words) {
    if (!names_output(output)) continue;
    std::error_code absent;
    const FilePath file = std::filesystem::weakly_canonical(std::filesystem::absolute(output.word, absent), absent);
    if (!files.insert(file).second)
      throw InputError({output.word}, "two outputs go to this file; expected a file for each");
    if (output.word == "-") continue;
    refuse_replacing_run_record(output, file);
    for (const GivenWord& input : words) {
      if (!names_output(input) && std::filesystem::is_regular_file(output.word, absent))
        refuse_replacing_input(output, input);
    }
    // A pipe must be opened only once. For a file this makes a draft, and removes it.
    if (std::filesystem::is_other(output.word, absent)) continue;
    const OutputFile trial(output.word);
  }
}

}  // namespace ringside
