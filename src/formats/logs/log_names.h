#pragma once

#include <set>
#include <string>
#include <string_view>

namespace ringside {

/// "node#" from "node07".
std::string without_numbers(std::string_view name);

/// Whether a file's name is that of something written for people: README, NOTES, *.md, *.html.
bool is_document_name(const std::string& path);
bool is_readme_name(const std::string& path);

/// The names of a folder's logs. They tell a job that left nothing readable from a stray file.
class LogNames {
 public:
  void add(const std::string& path);
  /// Whether a file that gave nothing is named like the logs, and is not the other output of one of their jobs.
  bool is_like(const std::string& path, bool empty) const;

 private:
  std::set<std::string> jobs_;        // paths without their extension
  std::set<std::string> patterns_;    // names without their numbers
  std::set<std::string> extensions_;  // likewise
  std::set<std::string> words_;
};

}  // namespace ringside
