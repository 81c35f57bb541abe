// A column that we don't know may be a label, which tells runs apart (the variant, the host), or it may merely go with
// each row (a count of elements, a time stamp). The cells decide: a label keeps its value over several sizes.

#include <map>

#include "core/units.h"
#include "formats/logs/csv_table.h"
#include "formats/logs/scan.h"

namespace ringside {
namespace {

/// How a column's value changes among the records that agree in some other columns.
struct CsvVariation {
  bool varies = false;         // it has several values
  bool at_one_size = false;    // even at one size, so it is needed to tell records apart
  bool spans_sizes = false;    // one value goes with several sizes
  bool several_sizes = false;  // the records have several sizes at all
  bool numeric = true;
};

CsvVariation csv_variation(const CsvTable& table, const std::vector<bool>& keys, std::size_t column, int size_column) {
  struct Group {
    std::map<std::string_view, std::string_view> value_by_size;
    std::map<std::string_view, std::string_view> size_by_value;
  };
  std::map<std::string, Group> groups;
  CsvVariation result;
  for (const CsvTable::Record& record : table.records) {
    std::string key;
    for (std::size_t i = 0; i < keys.size(); ++i) {
      if (keys[i]) key.append(record.cells[i]).push_back('\n');
    }
    Group& group = groups[key];
    const std::string_view value = record.cells[column];
    const std::string_view size = size_column < 0 ? std::string_view() : record.cells[size_column];
    result.at_one_size |= group.value_by_size.try_emplace(size, value).first->second != value;
    result.spans_sizes |= group.size_by_value.try_emplace(value, size).first->second != size;
    result.varies |= group.size_by_value.size() > 1;
    result.several_sizes |= group.value_by_size.size() > 1;
    result.numeric &= value.empty() || to_number(value).has_value();
  }
  return result;
}

bool is_csv_label(const CsvColumn& column, const CsvVariation& variation) {
  if (scan::is_one_of(lower(column.name), {"variant", "replicate", "repeat", "run", "trial"})) return true;
  if (column.role == CsvRole::quantity && !variation.spans_sizes) return false;
  if (!variation.varies || !variation.several_sizes) return true;
  // A count of elements or of iterations follows the size; a time stamp is new in each record.
  return variation.spans_sizes && (variation.at_one_size || !variation.numeric);
}

}  // namespace

std::vector<bool> csv_run_columns(const CsvTable& table) {
  const std::vector<CsvColumn>& columns = table.columns;
  const int total_column = csv_column_of(columns, CsvRole::total_bytes);
  const int size_column = total_column >= 0 ? total_column : csv_column_of(columns, CsvRole::bytes);
  const bool by_ringside = total_column >= 0 && csv_column_of(columns, CsvRole::source) >= 0;

  std::vector<bool> keys(columns.size());
  for (std::size_t i = 0; i < columns.size(); ++i) keys[i] = columns[i].role < CsvRole::label;
  std::vector<bool> labelled = keys;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].role == CsvRole::label || columns[i].role == CsvRole::quantity)
      labelled[i] = by_ringside || is_csv_label(columns[i], csv_variation(table, keys, i, size_column));
    if (columns[i].role == CsvRole::type || columns[i].role == CsvRole::op) labelled[i] = !by_ringside;
  }
  for (const CsvRole choice : {CsvRole::algorithm, CsvRole::protocol, CsvRole::channels}) {
    const int i = csv_column_of(columns, choice);
    if (i < 0) continue;
    const CsvVariation variation = csv_variation(table, labelled, i, size_column);
    labelled[i] = variation.at_one_size || (!by_ringside && !variation.varies);
  }
  return labelled;
}

}  // namespace ringside
