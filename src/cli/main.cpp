#include <unistd.h>

#include <csignal>

#include "cli/terminal.h"
#include "core/huge_pages.h"
#include "formats/output_file.h"

namespace {

void end_by_signal(int number) {
  ringside::remove_drafts();
  if (number == SIGINT) _exit(ringside::cli::interrupted_status);
  std::signal(number, SIG_DFL);
  std::raise(number);
}

}  // namespace

int main(int argc, char** argv) {
  // Commands that start processes replace these, so as to stop them first.
  std::signal(SIGINT, end_by_signal);
  std::signal(SIGTERM, end_by_signal);
  // A closed pipe or a file size limit then fails the write, which reports it.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  ringside::begin_heap_on_huge_pages();
  return ringside::cli::run_on_terminal(argc, argv);
}
