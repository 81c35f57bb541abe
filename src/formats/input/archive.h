#pragma once

#include <cstdint>
#include <exception>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "formats/input/input.h"

struct archive;

namespace ringside {

/// Whether the input begins like a tar or zip archive.
bool is_archive(Input& input);

/// The files in a tar or zip archive, in the order in which they are stored.
class Archive {
 public:
  explicit Archive(std::unique_ptr<Input> input);
  Archive(const Archive&) = delete;
  Archive& operator=(const Archive&) = delete;
  ~Archive();

  /// The next regular file, named like "a.tar/logs/x.log", which can be read until the next call; null after the last.
  /// Throws an InputError for a damaged archive, and CutOff for one that lacks its end.
  std::unique_ptr<Input> next();
  /// After the last file: the names of the symbolic links that lead to nothing in the archive.
  std::vector<std::string> dangling_links() const;

 private:
  class Member;

  /// For libarchive, through which no exception may pass.
  std::ptrdiff_t supply(const void** bytes) noexcept;
  std::size_t read_member(char* bytes, std::size_t most);
  void check_end();
  void refuse_appended_zip();
  [[noreturn]] void fail() const;

  std::unique_ptr<Input> input_;
  std::unique_ptr<archive, int (*)(archive*)> reader_;
  std::vector<char> buffer_;
  std::string_view block_;     // of the member's data, not yet given
  std::string_view supplied_;  // to libarchive, last
  std::int64_t supplied_bytes_ = 0;
  bool in_member_ = false;
  bool input_ended_ = false;
  std::exception_ptr input_failure_;
  int entries_ = 0;
  std::set<std::string> names_;                      // of all members so far
  std::map<std::string, std::string> link_targets_;  // by the link's name
};

}  // namespace ringside
