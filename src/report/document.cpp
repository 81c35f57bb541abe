#include "report/document.h"

#include "core/text.h"

namespace ringside {

std::vector<std::string> titles_of(const Table& table) {
  std::vector<std::string> titles;
  titles.reserve(table.columns.size());
  for (const Column& column : table.columns) titles.push_back(column.title);
  return titles;
}

std::string evidence_summary(const Finding& finding) {
  constexpr std::size_t most_shown = 4;
  std::vector<std::string> places;
  const Place* before = nullptr;
  for (const Place& place : finding.evidence) {
    if (places.size() == most_shown)
      return text("{} and {} more", join(places, ", "), finding.evidence.size() - most_shown);
    const bool same_file = before != nullptr && before->file == place.file && before->line > 0 && place.line > 0;
    places.push_back(same_file ? std::to_string(place.line) : to_string(place));
    before = &place;
  }
  return join(places, ", ");
}

}  // namespace ringside
