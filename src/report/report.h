#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "report/document.h"

namespace ringside {

enum class Format : std::uint8_t { table, json, csv, md, html };
std::vector<std::string> format_names();
Format parse_format(std::string_view name);

/// A result in each of its shapes, made on demand. It refers to the result, which must outlive it.
struct Report {
  std::function<Document()> document;
  std::function<std::string()> json;
  std::function<Table()> csv;  // empty where CSV makes no sense
};

std::string render(const Report& report, Format format);

std::string render_text(const Document& document);
std::string render_markdown(const Document& document);
std::string render_html(const Document& document);
std::string render_csv(const Table& table);

}  // namespace ringside
