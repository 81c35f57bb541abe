#include "report/report.h"

#include "core/text.h"

namespace ringside {

std::vector<std::string> format_names() { return {"table", "json", "csv", "md", "html"}; }

Format parse_format(std::string_view name) {
  return static_cast<Format>(position_among(name, format_names(), "format"));
}

std::string render(const Report& report, Format format) {
  switch (format) {
    case Format::json:
      return report.json();
    case Format::csv:
      if (!report.csv) throw InputError("this result has no CSV form; use --format table, json, md or html");
      return render_csv(report.csv());
    case Format::md:
      return render_markdown(report.document());
    case Format::html:
      return render_html(report.document());
    default:
      return render_text(report.document());
  }
}

}  // namespace ringside
