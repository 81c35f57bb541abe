#include "core/text.h"
#include "core/units.h"
#include "report/report.h"

namespace ringside {
namespace {

std::string csv_cell(std::string cell) {
  // A spreadsheet would run these as formulas; an apostrophe keeps them text.
  if (cell.find_first_of("=+-@\t\r") == 0 && !to_number(cell)) cell.insert(0, "'");
  if (cell.find_first_of(",;\"\t\r\n") == std::string::npos) return cell;
  std::string escaped = "\"";
  for (const char c : cell) escaped.append(c == '"' ? 2 : 1, c);
  return escaped + "\"";
}

std::string csv_line(std::vector<std::string> cells) {
  for (std::string& cell : cells) cell = csv_cell(cell);
  return join(cells, ",") + "\n";
}

}  // namespace

Table with_overall_verdict(Table table, std::string_view verdict) {
  if (table.rows.empty()) table.rows.emplace_back(table.columns.size());
  table.columns.push_back({"overall_verdict"});
  for (std::vector<std::string>& row : table.rows) row.emplace_back(verdict);
  return table;
}

std::string render_csv(const Table& table) {
  std::string result = csv_line(titles_of(table));
  for (const std::vector<std::string>& row : table.rows) result += csv_line(row);
  return result;
}

}  // namespace ringside
