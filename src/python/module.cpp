// The extension module ringside._core. It runs a command from its words, and describes each command's options;
// ringside/__init__.py makes functions of them.

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <atomic>
#include <future>
#include <mutex>

#include "cli/invocation.h"
#include "core/version.h"
#include "formats/output_file.h"

namespace ringside::python {
namespace {

namespace py = pybind11;

/// Messages quote files and their names, which need not be UTF-8.
py::object decoded(const std::string& bytes) { return py::module_::import("os").attr("fsdecode")(py::bytes(bytes)); }

py::list options_of(const cli::Command& command) {
  cli::Invocation use(command, {"--help"}, {});
  py::list options;
  try {
    command.run(use);
  } catch (const CLI::CallForHelp&) {
    for (const CLI::Option* option : use.app.get_options()) {
      if (option == use.app.get_help_ptr()) continue;
      options.append(py::make_tuple(option->get_name(), option->get_type_name(), option->get_description(),
                                    option->get_required(), option->get_expected_min() == 0,
                                    option->get_expected_max() > 1));
    }
  }
  return options;
}

py::list commands() {
  py::list described;
  for (const cli::Command& command : cli::all_commands()) {
    if (!command.launches) described.append(py::make_tuple(command.name, command.summary, options_of(command)));
  }
  return described;
}

/// Waits for the worker with Python free to run. Only the calling thread may handle Ctrl-C, and so it looks for that
/// several times a second, and reports the progress. An exception from either stops the worker, and is then raised.
void wait_for(std::future<void>& worker, std::stop_source& stop, const std::function<void()>& report_progress) {
  const auto has_ended = [&] {
    const py::gil_scoped_release release;
    return worker.wait_for(std::chrono::milliseconds(50)) == std::future_status::ready;
  };
  try {
    for (bool ended = false; !ended;) {
      ended = has_ended();
      if (PyErr_CheckSignals() != 0) throw py::error_already_set();
      report_progress();
    }
  } catch (const py::error_already_set&) {
    stop.request_stop();
    while (!has_ended()) continue;
    throw;
  }
  worker.get();
}

/// Gives the JSON's text and the warnings.
py::tuple run(const std::string& name, std::vector<std::string> words, const py::object& on_progress) {
  std::stop_source stop;
  std::atomic<double> done = 0;
  std::mutex mutex;
  std::vector<std::string> warnings;
  std::string json = "{}";
  cli::Front front{.context = {.progress = [&](double fraction) { done = fraction; }, .stop = stop.get_token()}};
  front.context.warn = [&](std::string_view message) {
    const std::lock_guard lock(mutex);
    warnings.push_back(without_controls(std::string(message)));
  };
  front.show = [&](const Report& report, const cli::Output& output) {
    if (output.path != "-") write_file(output.path, render(report, output.chosen_format(), output.rendering));
    json = report.json();
  };
  const cli::Command& command = cli::find_command(name);
  cli::Invocation use(command, std::move(words), front);
  std::future<void> worker = std::async(std::launch::async, [&] { command.run(use); });
  double reported = 0;
  wait_for(worker, stop, [&] {
    if (!on_progress.is_none() && done > reported) on_progress(reported = done);
  });
  py::list messages;
  for (const std::string& warning : warnings) messages.append(decoded(warning));
  return py::make_tuple(py::bytes(json), messages);
}

void raise_input_error(std::exception_ptr thrown) {  // NOLINT(performance-unnecessary-value-param): pybind11's type
  try {
    if (thrown) std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    const Place& place = error.place();
    const py::object type = py::module_::import("ringside").attr("InputError");
    const py::object value = type(decoded(error.what()), place.file.empty() ? py::none() : decoded(place.file),
                                  place.line > 0 ? py::object(py::int_(place.line)) : py::none());
    PyErr_SetObject(type.ptr(), value.ptr());
  }
}

}  // namespace
}  // namespace ringside::python

PYBIND11_MODULE(_core, core) {
  pybind11::register_local_exception_translator(ringside::python::raise_input_error);
  core.attr("version") = ringside::version();
  core.def("commands", ringside::python::commands);
  core.def("run", ringside::python::run);
}
