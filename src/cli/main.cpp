#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <new>

#include "cli/command.h"
#include "core/error.h"
#include "formats/output_file.h"

namespace ringside {

// Each is defined in the file of its name.
Command predict_command();
Command replay_command();
Command machines_command();
Command read_command();
Command check_command();
Command compare_command();
Command run_command();
Command fit_command();
Command record_command();
Command convert_command();

namespace {

void end_by_signal(int number) {
  remove_drafts();
  if (number == SIGINT) _exit(interrupted_status);
  std::signal(number, SIG_DFL);
  std::raise(number);
}

}  // namespace

}  // namespace ringside

int main(int argc, char** argv) {
  using namespace ringside;
  // Commands that start processes replace these, so as to stop them first.
  std::signal(SIGINT, end_by_signal);
  std::signal(SIGTERM, end_by_signal);
  // A closed pipe or a file size limit then fails the write, which reports it.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    return dispatch({predict_command(), replay_command(), machines_command(), read_command(), check_command(),
                     compare_command(), run_command(), fit_command(), record_command(), convert_command()},
                    argc, argv);
  } catch (const InputError& error) {
    std::fprintf(stderr, "%s%s\n", error.has_place() ? "" : "ringside: ", error.what());
  } catch (const std::bad_alloc&) {
    std::fputs("ringside: out of memory\n", stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "ringside: %s\n", error.what());
  }
  return 2;
}
