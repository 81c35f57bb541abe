#include "cli/output.h"

#include <cstdio>

#include "core/text.h"
#include "formats/output_file.h"

namespace ringside {

std::vector<Argument> Output::after(std::vector<Argument> arguments) {
  arguments.push_back(
      {"--format", &format_name, "FORMAT", "table, json, csv, md or html (default: by -o's extension, else table)"});
  arguments.push_back({"-o,--output", &path, "FILE", "Write the result to this file"});
  return arguments;
}

Format Output::format() const {
  const std::vector<std::string> names = {"table", "json", "csv", "md", "html"};
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (format_name ? lower(*format_name) == names[i] : lower(path).ends_with("." + names[i]))
      return static_cast<Format>(i);
  }
  if (!format_name) return Format::table;
  throw InputError(text("unknown format {}; {}", in_quotes(*format_name), suggestion(*format_name, names)));
}

void Output::write(const Report& report) const { write_file(path, render(report, format())); }

void warn(std::string_view message) { std::fputs(without_controls(text("warning: {}\n", message)).c_str(), stderr); }

}  // namespace ringside
