#include "report/report.h"

#include "core/text.h"
#include "report/drain.h"
#include "report/quotes.h"
#include "report/verdicts.h"

namespace ringside {

std::vector<std::string> format_names() {
  return {"table", "json", "csv", "md", "html", "junit", "prometheus", "drain"};
}

Format parse_format(std::string_view name) {
  return static_cast<Format>(position_among(name, format_names(), "format"));
}

std::string extension_of(Format format) {
  if (format == Format::junit) return "xml";
  return format == Format::prometheus ? "prom" : format_names().at(static_cast<std::size_t>(format));
}

std::string render(const Report& report, Format format, const RenderOptions& options) {
  switch (format) {
    case Format::json:
      return report.json();
    case Format::csv:
      if (!report.csv) throw InputError("this result has no CSV form; use --format table, json, md or html");
      return render_csv(report.csv());
    case Format::md:
      return render_markdown(with_log_lines(report.document(), options.inputs));
    case Format::html:
      return render_html(with_log_lines(report.document(), options.inputs));
    case Format::junit:
      return render_junit(verdicts_of(report, options.command));
    case Format::prometheus:
      return render_prometheus(verdicts_of(report, options.command));
    case Format::drain: {
      const Verdicts verdicts = verdicts_of(report, options.command);
      return drain_list(hosts_to_drain(verdicts.findings, verdicts.blamed));
    }
    default:
      return render_text(report.document(), options.screen);
  }
}

}  // namespace ringside
