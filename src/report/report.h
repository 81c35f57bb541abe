#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "report/document.h"

namespace ringside {

enum class Format : std::uint8_t { table, json, csv, md, html, junit, prometheus, drain };
std::vector<std::string> format_names();
Format parse_format(std::string_view name);
/// Without the dot: "xml" for JUnit.
std::string extension_of(Format format);

/// A result in each of its shapes, made on demand. It refers to the result, which must outlive it.
struct Report {
  std::function<Document()> document;
  std::function<std::string()> json;  // JUnit, metrics and the hosts to drain follow from it; see report/verdicts.h
  std::function<Table()> csv;         // empty where CSV makes no sense
  std::optional<Verdict> verdict;     // only for a result that may be bad, though its JSON has no verdict
};

/// The window of a terminal that a person is looking at.
struct Screen {
  int rows = 24;
  int columns = 80;
  bool colour = false;
};

struct RenderOptions {
  std::string command;
  std::vector<std::string> inputs;  // the files and folders whose lines a report may quote
  std::optional<Screen> screen;
};

std::string render(const Report& report, Format format, const RenderOptions& options = {});

std::string render_text(const Document& document, const std::optional<Screen>& screen = std::nullopt);
std::string render_markdown(const Document& document);
std::string render_html(const Document& document);
std::string render_csv(const Table& table);
/// Every row of a CSV can be good where the whole is not, so each gets the whole's verdict too. A table without rows
/// gets one for that.
Table with_overall_verdict(Table table, std::string_view verdict);

}  // namespace ringside
