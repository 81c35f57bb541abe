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

std::vector<Block> with_findings_folded(const std::vector<Block>& blocks) {
  constexpr std::size_t most_open = 5;
  std::vector<Block> arranged;
  for (auto at = blocks.begin(); at != blocks.end();) {
    if (!std::holds_alternative<Finding>(*at)) {
      arranged.push_back(*at++);
      continue;
    }
    std::vector<Block> open;
    std::vector<Block> more;
    std::vector<Block> notes;
    for (; at != blocks.end() && std::holds_alternative<Finding>(*at); ++at) {
      const bool note = std::get<Finding>(*at).severity == Severity::info;
      (note ? notes : open.size() < most_open ? open : more).push_back(*at);
    }
    if (!open.empty()) arranged.emplace_back(Heading{"Findings"});
    arranged.insert(arranged.end(), open.begin(), open.end());
    if (!more.empty()) arranged.emplace_back(Fold{counted(std::ssize(more), "more finding"), more});
    if (!notes.empty()) arranged.emplace_back(Fold{counted(std::ssize(notes), "note"), notes});
  }
  return arranged;
}

}  // namespace ringside
