#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <new>

#include "cli/command.h"
#include "core/error.h"

namespace ringside {

// Each is defined in the file of its name.
[[gnu::weak]] Command predict_command();
[[gnu::weak]] Command replay_command();
[[gnu::weak]] Command machines_command();
[[gnu::weak]] Command read_command();
[[gnu::weak]] Command check_command();
[[gnu::weak]] Command compare_command();
[[gnu::weak]] Command run_command();
[[gnu::weak]] Command fit_command();
[[gnu::weak]] Command record_command();
[[gnu::weak]] Command convert_command();

}  // namespace ringside

int main(int argc, char** argv) {
  using namespace ringside;
  constexpr int interrupted = 130;
  // Commands that start processes replace this, so as to stop them first.
  std::signal(SIGINT, [](int) { _exit(interrupted); });
  // A closed pipe or a file size limit then fails the write, which reports it.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    std::vector<Command> commands;
    for (const auto make : {predict_command, replay_command, machines_command, read_command, check_command,
                            compare_command, run_command, fit_command, record_command, convert_command}) {
      if (make != nullptr) commands.push_back(make());
    }
    return dispatch(commands, argc, argv);
  } catch (const InputError& error) {
    std::fprintf(stderr, "%s%s\n", error.has_place() ? "" : "ringside: ", error.what());
  } catch (const std::bad_alloc&) {
    std::fputs("ringside: out of memory\n", stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "ringside: %s\n", error.what());
  }
  return 2;
}
