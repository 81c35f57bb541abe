#include "report/quotes.h"

#include <algorithm>
#include <filesystem>

#include "core/text.h"
#include "formats/logs/log_lines.h"

namespace ringside {
namespace {

constexpr std::size_t most_quotes_of_finding = 6;
constexpr std::size_t most_quotes = 600;

bool lies_within(const std::string& file, const std::vector<std::string>& inputs) {
  const std::filesystem::path path = std::filesystem::path(file).lexically_normal();
  return std::any_of(inputs.begin(), inputs.end(), [&](const std::string& input) {
    const std::filesystem::path rest = path.lexically_relative(std::filesystem::path(input).lexically_normal());
    return !input.empty() && !rest.empty() && *rest.begin() != "..";
  });
}

std::vector<Place> places_to_quote(const Document& document, const Finding& finding) {
  std::vector<Place> places;
  for (const Place& place : finding.evidence) {
    if (places.size() == most_quotes_of_finding) break;
    const auto row = document.result_rows.find(to_string(place));
    places.push_back(row == document.result_rows.end() ? place : row->second);
  }
  return places;
}

void add_findings_in(const std::vector<Block>& blocks, std::vector<const Finding*>& findings) {
  for (const Block& block : blocks) {
    if (const auto* finding = std::get_if<Finding>(&block)) findings.push_back(finding);
    if (const auto* fold = std::get_if<Fold>(&block)) add_findings_in(fold->blocks, findings);
  }
}

}  // namespace

Document with_log_lines(Document document, const std::vector<std::string>& inputs) {
  std::vector<const Finding*> findings;
  if (document.summary) {
    for (const Finding& finding : document.summary->main) findings.push_back(&finding);
  }
  add_findings_in(document.blocks, findings);
  std::vector<Place> places;
  for (const Finding* finding : findings) {
    for (const Place& place : places_to_quote(document, *finding)) {
      if (place.line > 0 && places.size() < most_quotes &&
          (lies_within(place.file, {document.log_folder}) || lies_within(place.file, inputs)))
        places.push_back(place);
    }
  }
  document.log_lines = read_log_lines(places);
  return document;
}

std::vector<std::string> quoted_lines(const Document& document, const Finding& finding) {
  const std::vector<Place> places = places_to_quote(document, finding);
  // Files are named from the folder that they share, which still tells "before/run.log" from "after/run.log".
  std::string_view shared = places.empty() ? std::string_view() : places.front().file;
  for (const Place& place : places) {
    const auto end = std::mismatch(shared.begin(), shared.end(), place.file.begin(), place.file.end()).first;
    shared = shared.substr(0, shared.substr(0, end - shared.begin()).rfind('/') + 1);
  }
  std::vector<std::string> lines;
  for (const Place& place : places) {
    const auto line = document.log_lines.find(to_string(place));
    if (line != document.log_lines.end())
      lines.push_back(text("{}:{}: {}", place.file.substr(shared.size()), place.line, line->second));
  }
  return lines;
}

}  // namespace ringside
