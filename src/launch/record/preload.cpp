#include "launch/record/preload.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "core/error.h"
#include "core/text.h"
#include "launch/site.h"
#include "records/journal.h"

namespace ringside {
namespace preload {
namespace {

using Path = std::filesystem::path;

/// The file that a shell would run for a word, behind any links; empty if there is none.
Path program_behind(const std::string& word) {
  std::error_code absent;
  return std::filesystem::canonical(find_executable(word), absent);
}

/// The family of MPI whose launcher this is; empty for any other program.
std::string family_launched_by(const Path& program) {
  const std::string name = program.filename();
  if (name.find("hydra") != std::string::npos) return "mpich";
  if (name == "orterun" || name == "prterun" || name == "prte") return "openmpi";
  const bool launcher = name.starts_with("mpirun") || name.starts_with("mpiexec");
  return launcher && std::filesystem::exists(program.parent_path() / "prterun") ? "openmpi" : "";
}

/// An executable names its libraries near its start.
std::string family_linked_to(const Path& program) {
  std::string start(std::size_t{8} << 20, '\0');
  std::ifstream(program, std::ios::binary).read(start.data(), std::ssize(start));
  const auto names = [&](std::string_view library) { return start.find(library) != std::string::npos; };
  if (!start.starts_with("\177ELF")) return "";
  // A Fortran program may name only the library of its bindings.
  if (names("libmpi.so.40") || names("libmpi_mpifh") || names("libmpi_usempi")) return "openmpi";
  return names("libmpich.so") || names("libmpi.so.12") || names("libmpichfort.so") || names("libmpifort.so") ? "mpich"
                                                                                                             : "";
}

/// The build leaves the recorders beside `ringside`, and an installation in ../lib/ringside.
std::string recorder_for(const std::string& family) {
  const Path beside = own_folder();
  const std::string name = text("libringside-record-{}.so", family);
  for (const Path& folder : {beside, beside.parent_path() / "lib/ringside"}) {
    const std::string file = folder / name;
    if (!std::filesystem::exists(file)) continue;
    if (file.find_first_of(": ") == std::string::npos) return file;
    throw InputError({file}, "cannot be preloaded from a path with a blank or a colon; install Ringside elsewhere");
  }
  throw InputError(text("{} is neither in {} nor in ../lib/ringside; build Ringside where that MPI is installed", name,
                        beside.string()));
}

std::string choose_family(const std::vector<std::string>& command, const std::optional<std::string>& given,
                          const std::string& of_launcher) {
  if (given) {
    const std::string family = lower(*given);
    if (family == "openmpi" || family == "mpich") return family;
    throw InputError(text("unknown MPI {}; {}", in_quotes(*given), suggestion(*given, {"openmpi", "mpich"})));
  }
  for (const std::string& word : command) {
    const Path program = program_behind(word);
    std::string family = program.empty() || !family_launched_by(program).empty() ? "" : family_linked_to(program);
    if (family.empty()) continue;
    if (of_launcher.empty() || family == of_launcher) return family;
    // Each rank would run as a job of its own.
    throw InputError(text("{} is linked with {}, but the launcher is of {}; expected one MPI for both", in_quotes(word),
                          family, of_launcher));
  }
  if (!of_launcher.empty()) return of_launcher;
  throw InputError("the command shows neither an mpirun nor an MPI program; give --mpi openmpi or --mpi mpich");
}

}  // namespace
}  // namespace preload

CommandLine with_recorder(const std::vector<std::string>& command, const std::optional<std::string>& mpi,
                          const std::string& journal_folder) {
  using namespace preload;
  if (program_behind(command.front()).empty()) {
    throw InputError(text("{} is not a program that can be run; expected a command such as mpirun after --",
                          in_quotes(command.front())));
  }
  if (std::any_of(command.begin(), command.end(),
                  [](const std::string& word) { return word.starts_with("LD_PRELOAD"); })) {
    throw InputError("the command's LD_PRELOAD would replace the recorder; set it before 'ringside', which keeps it");
  }
  const auto family_of = [](const std::string& word) { return family_launched_by(program_behind(word)); };
  const auto launcher = std::find_if(command.begin(), command.end(), [&](auto& w) { return !family_of(w).empty(); });
  const std::string of_launcher = launcher == command.end() ? "" : family_of(*launcher);
  std::string libraries = recorder_for(choose_family(command, mpi, of_launcher));
  if (const char* const others = std::getenv("LD_PRELOAD")) libraries += text(":{}", others);
  const Environment variables = {{"LD_PRELOAD", libraries}, {journal::folder_variable, journal_folder}};
  // srun passes on its whole environment.
  if (launcher == command.end()) return {.environment = variables, .words = command};

  // Open MPI passes on only what it is told to, for each program between colons. MPICH's -genv covers them all.
  CommandLine changed;
  for (auto word = command.begin(); word != command.end(); ++word) {
    changed.words.push_back(*word);
    if (word != launcher && !(word > launcher && *word == ":" && of_launcher == "openmpi")) continue;
    for (const auto& [name, value] : variables) {
      if (of_launcher == "openmpi") changed.words.insert(changed.words.end(), {"-x", text("{}={}", name, value)});
      if (of_launcher == "mpich") changed.words.insert(changed.words.end(), {"-genv", name, value});
    }
  }
  return changed;
}

}  // namespace ringside
