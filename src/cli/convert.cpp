#include "formats/trace/convert.h"

#include <cstdio>
#include <memory>

#include "cli/command.h"
#include "cli/output.h"
#include "core/text.h"

namespace ringside {
namespace {

struct ConvertArguments {
  std::string trace;
  std::string output = "-";
  std::optional<std::string> dialect;
  std::optional<int> ranks;
};

int run_convert(const ConvertArguments& arguments) {
  if (arguments.output.ends_with(".gz"))
    throw InputError("convert writes plain text; leave out -o, and pipe it to gzip");
  TraceOptions options{.ranks = arguments.ranks, .warn = warn};
  if (arguments.dialect) options.dialect = parse_dialect(*arguments.dialect);
  OutputFile output(arguments.output);
  const int ranks = convert_trace(arguments.trace, options, output);
  output.commit();
  const std::string advice = text(
      "Wrote a merged trace of {}. For SimGrid, put its path as the only line of a list file, and run\n"
      "  smpirun -np {} -platform PLATFORM.xml -replay LIST\n",
      counted(ranks, "rank"), ranks);
  std::fputs(advice.c_str(), stderr);
  return 0;
}

}  // namespace

Command convert_command() {
  const auto arguments = std::make_shared<ConvertArguments>();
  return {"convert",
          "Rewrite an old trace in the dialect that today's SimGrid reads",
          "ringside convert examples/old-trace.txt -o trace.txt",
          {{"TRACE", &arguments->trace, "", "A list file, a merged trace or a folder of per-rank files", true},
           {"-o,--output", &arguments->output, "FILE", "Write the merged trace here, not to standard output"},
           {"--dialect", &arguments->dialect, "NAME", "current, 2014b or 2014a; by default it is recognised"},
           {"--ranks", &arguments->ranks, "N", "Keep the first N ranks; by default, all"}},
          [arguments] { return run_convert(*arguments); }};
}

}  // namespace ringside
