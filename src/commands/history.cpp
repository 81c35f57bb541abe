#include "commands/history.h"

#include "analysis/plan/outcome.h"
#include "core/cancel.h"
#include "core/reading_progress.h"
#include "core/text.h"

namespace ringside::commands {

History history(const HistoryRequest& request, const Context& context) {
  constexpr std::size_t most_points = 2000;
  const CancelScope scope(context.stop);
  if (request.logs.files.empty()) throw InputError("expected a folder or a log for each point in time");
  if (request.last && *request.last < 1) throw InputError("--last takes a number of points, 1 or more");
  if (!(request.same_within_percent >= 0)) throw InputError("--same-within takes a percentage, such as 3");
  const std::optional<MachineSpec> machine = load_spec(request.machine);
  const CheckOptions options = check_options(request.machine, machine, request.min_busbw_bytes_per_second);
  ReadingProgress progress(context.progress, {.per_second_of_reading = 0.4});
  ReadingProgress::expect(bytes_to_read(request.logs.files));
  TimePoints read = read_time_points(request.logs.files, checked(request.logs.options));
  std::vector<TimePoint>& points = read.points;
  if (request.last && *request.last < std::ssize(points)) points.erase(points.begin(), points.end() - *request.last);
  if (points.size() > most_points) {
    throw InputError(text("there are {}, beyond the limit of {}; take the newest with --last",
                          counted(std::ssize(points), "point"), with_commas(most_points)));
  }
  return judge_history(std::move(read), request.same_within_percent, {options, request.logs.options},
                       progress.of_work());
}

}  // namespace ringside::commands
