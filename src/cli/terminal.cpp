#include "cli/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <optional>

#include "cli/invocation.h"
#include "core/version.h"
#include "formats/logs/own_report.h"
#include "formats/output_file.h"
#include "report/verdicts.h"

namespace ringside::cli {
namespace {

void print_error(const std::string& words) { std::fputs(words.c_str(), stderr); }

/// On standard error. It appears only on a terminal, and after the first second.
class ProgressBar {
 public:
  explicit ProgressBar(const char* label) : label_(label) {}
  ~ProgressBar() { erase(); }

  void show(double fraction_done) {
    constexpr int width = 40;
    if (!on_terminal_ || Clock::now() < next_drawing_) return;
    next_drawing_ = Clock::now() + std::chrono::milliseconds(200);
    drawn_ = true;
    const std::string filled(static_cast<std::size_t>(fraction_done * width), '#');
    print_error(text("\r{} [{:<{}}] {:3.0f}%", label_, filled, width, 100 * fraction_done));
  }

  void erase() {
    if (std::exchange(drawn_, false)) std::fputs("\r\033[K", stderr);
  }

 private:
  using Clock = std::chrono::steady_clock;

  const char* label_;
  Clock::time_point next_drawing_ = Clock::now() + std::chrono::seconds(1);
  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  bool drawn_ = false;
};

/// Nothing unless standard output is a terminal.
std::optional<Screen> screen_of_output() {
  if (isatty(STDOUT_FILENO) == 0) return std::nullopt;
  const auto variable = [](const char* name) { return std::string_view(getenv(name) != nullptr ? getenv(name) : ""); };
  Screen screen{.colour = variable("NO_COLOR").empty() && !variable("TERM").empty() && variable("TERM") != "dumb"};
  if (winsize size{}; ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 0 && size.ws_col > 0) {
    screen.rows = size.ws_row;
    screen.columns = size.ws_col;
  }
  return screen;
}

/// Monitoring and CI read these files and not the exit status, and would go on showing an earlier run's pass.
void replace_stale_verdict(const Output& output, const std::string& message) {
  const Format format = output.chosen_format();
  std::error_code ignored;
  if ((format != Format::junit && format != Format::prometheus) || output.rendering.command.empty() ||
      !std::filesystem::is_regular_file(output.path, ignored))
    return;
  std::ifstream old(output.path);
  std::vector<std::string> head(2);
  for (std::string& line : head) std::getline(old, line);
  if (!is_own_report(head)) return;
  const Verdicts verdicts = verdicts_of_error(output.rendering.command, message);
  try {
    write_file(output.path, format == Format::junit ? render_junit(verdicts) : render_prometheus(verdicts));
  } catch (const InputError& error) {
    print_error(text("{}\n", error.what()));
  }
}

int run_command(const Command& command, std::vector<std::string> words) {
  ProgressBar bar(command.name);
  bool shown = false;
  Front front;
  front.context.progress = [&](double done) { bar.show(done); };
  front.context.log = [](std::string_view line) { print_error(text("{}\n", line)); };
  front.context.warn = [&](std::string_view message) {
    bar.erase();
    print_error(without_controls(text("warning: {}\n", message)));
  };
  front.show = [&](const Report& report, const Output& output) {
    bar.erase();
    if (output.is_summary && !output.format) {
      print_error(render(report, Format::table));
    } else {
      RenderOptions options = output.rendering;
      if (output.path == "-") options.screen = screen_of_output();
      write_file(output.path, render(report, output.chosen_format(), options));
    }
    shown = true;
  };
  Invocation use(command, std::move(words), front);
  try {
    return command.run(use);
  } catch (const CLI::CallForHelp&) {
    write_file("-", use.app.help());
    return 0;
  } catch (const InputError& error) {
    if (!shown) replace_stale_verdict(use.output, error.what());
    throw;
  }
}

std::string overview() {
  std::string help =
      "Ringside tells how fast a collective operation should be, how fast it is, and why the two differ.\n"
      "Usage: ringside COMMAND [OPTIONS]\n\nCommands:\n";
  for (const Command& command : all_commands()) help += text("  {:<10}{}\n", command.name, command.summary);
  help += "\n'ringside COMMAND --help' describes a command, and 'ringside --version' gives the version.\n\n";
  return help + text("Example:\n  {}\n", all_commands().front().example);
}

}  // namespace

int run_on_terminal(int argc, const char* const* argv) try {
  if (argc < 2) {
    print_error(overview());
    return 2;
  }
  const std::string_view word = argv[1];
  if (word == "--help" || word == "-h" || word == "help" || word == "--version") {
    write_file("-", word == "--version" ? text("ringside {}\n", version()) : overview());
    return 0;
  }
  return run_command(find_command(word), {argv + 2, argv + argc});
} catch (const InputError& error) {
  std::fprintf(stderr, "%s%s\n", error.has_place() ? "" : "ringside: ", error.what());
  return 2;
} catch (const std::bad_alloc&) {
  std::fputs("ringside: out of memory\n", stderr);
  return 2;
} catch (const std::exception& error) {
  std::fprintf(stderr, "ringside: %s\n", error.what());
  return 2;
}

}  // namespace ringside::cli
