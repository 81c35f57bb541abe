#pragma once

#include <cstdio>
#include <string>
#include <string_view>

namespace ringside {

/// A file that replaces the old one only when it is complete. "-" is standard output; devices and pipes are
/// written in place. A failure, such as a full disk or a closed pipe, throws an InputError.
class OutputFile {
 public:
  explicit OutputFile(const std::string& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  /// Without commit(), the old file stays as it was.
  ~OutputFile();

  void write(std::string_view words);
  void commit();

 private:
  [[noreturn]] void fail() const;

  std::string name_;
  std::string target_;
  std::string draft_;  // empty when writing in place
  std::FILE* file_ = nullptr;
};

void write_file(const std::string& path, std::string_view words);

/// Removes the unfinished files of all OutputFiles. A signal handler may call it.
void remove_drafts();

}  // namespace ringside
