#pragma once

#include <array>
#include <cstdint>
#include <exception>
#include <memory>
#include <string>
#include <string_view>

#include "core/error.h"
#include "formats/input/input_file.h"

namespace ringside {

/// Compressed data or an archive ends too soon. Everything before the cut has been delivered.
class CutOff : public InputError {
  using InputError::InputError;
};

/// The bytes of a file, or of a layer inside one: what was compressed, or a member of an archive. They are read once,
/// in constant memory, so that standard input is as good as a file.
class Input {
 public:
  /// Past 32 MiB, a layer may be this many times as large as the file. Real logs and traces stay below 500 with gzip.
  static constexpr std::int64_t most_expansion = 800;
  /// A gzipped log in a .tar.xz has three.
  static constexpr std::size_t most_layers = 8;

  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;
  virtual ~Input() = default;

  const std::string& name() const { return name_; }
  /// Gives from 1 to `most` bytes, or 0 at the end. Throws an InputError, and then does so on every later call.
  std::size_t read(char* bytes, std::size_t most);
  /// The next `count` bytes, which stay unread. They are fewer at the end, and before an error.
  std::string_view peek(std::size_t count);

 protected:
  /// A file.
  explicit Input(std::string name);
  /// A layer inside `outer`.
  Input(std::string name, const Input& outer);

 private:
  virtual std::size_t fetch(char* bytes, std::size_t most) = 0;
  /// Keeps an error in `failure_`, and gives 0 for it.
  std::size_t fetch_within_limit(char* bytes, std::size_t most);

  std::string name_;
  std::shared_ptr<std::array<std::int64_t, most_layers + 1>> fetched_;  // bytes at each depth, over the whole file
  std::size_t depth_ = 0;
  std::string peeked_;
  bool at_end_ = false;
  std::exception_ptr failure_;
};

/// A file's own bytes. They count towards this thread's ReadingProgress.
std::unique_ptr<Input> open_input(const InputFile& file);
/// Without any gzip, xz, zstd or bzip2 compression, which is known by the first bytes.
std::unique_ptr<Input> decompressed(std::unique_ptr<Input> input);
/// As UTF-8, if it begins with UTF-16's byte-order mark.
std::unique_ptr<Input> as_utf8(std::unique_ptr<Input> input);

}  // namespace ringside
