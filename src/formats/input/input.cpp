#include "formats/input/input.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "core/cancel.h"
#include "core/reading_progress.h"
#include "core/text.h"

namespace ringside {
namespace {

class FileInput final : public Input {
 public:
  explicit FileInput(const std::string& path)
      : Input(path == "-" ? "standard input" : path),
        descriptor_(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (descriptor_ < 0) throw InputError({name()}, text("cannot be opened: {}", std::strerror(errno)));
  }
  ~FileInput() override { close(descriptor_); }

 private:
  std::size_t fetch(char* bytes, std::size_t most) override {
    // A pipe or a terminal may keep us waiting for any length of time.
    for (pollfd ready{descriptor_, POLLIN, 0}; poll(&ready, 1, 100) == 0;) throw_if_cancelled();
    const ssize_t count = TEMP_FAILURE_RETRY(::read(descriptor_, bytes, most));
    if (count < 0) throw InputError({name()}, text("cannot be read: {}", std::strerror(errno)));
    ReadingProgress::count(count);
    return count;
  }

  int descriptor_;
};

class MemoryInput final : public Input {
 public:
  explicit MemoryInput(const InputFile& file) : Input(file.name), contents_(file.contents) {}

 private:
  std::size_t fetch(char* bytes, std::size_t most) override {
    const std::size_t count = contents_->copy(bytes, most, position_);
    position_ += count;
    return count;
  }

  std::shared_ptr<const std::string> contents_;
  std::size_t position_ = 0;
};

}  // namespace

Input::Input(std::string name)
    : name_(std::move(name)), fetched_(std::make_shared<decltype(fetched_)::element_type>()) {}

Input::Input(std::string name, const Input& outer)
    : name_(std::move(name)), fetched_(outer.fetched_), depth_(outer.depth_ + 1) {
  if (depth_ > most_layers)
    throw InputError({name_}, text("it is packed in more than the limit of {} layers", most_layers));
}

std::size_t Input::fetch_within_limit(char* bytes, std::size_t most) {
  constexpr std::int64_t unchecked_bytes = 32 << 20;
  if (at_end_) return 0;
  throw_if_cancelled();
  try {
    const std::size_t count = fetch(bytes, most);
    const std::int64_t total = fetched_->at(depth_) += static_cast<std::int64_t>(count);
    if (total > unchecked_bytes && total > most_expansion * fetched_->front()) {
      throw InputError({name_}, text("the data expands more than the limit of {} times; unpack it first if that is "
                                     "intended",
                                     most_expansion));
    }
    at_end_ = count == 0;
    return count;
  } catch (const InputError&) {
    failure_ = std::current_exception();
    at_end_ = true;
    return 0;
  }
}

std::size_t Input::read(char* bytes, std::size_t most) {
  if (!peeked_.empty()) {
    const std::size_t count = peeked_.copy(bytes, most);
    peeked_.erase(0, count);
    return count;
  }
  const std::size_t count = fetch_within_limit(bytes, most);
  if (failure_) std::rethrow_exception(failure_);
  return count;
}

std::string_view Input::peek(std::size_t count) {
  while (peeked_.size() < count && !at_end_) {
    const std::size_t had = peeked_.size();
    peeked_.resize(count);
    peeked_.resize(had + fetch_within_limit(peeked_.data() + had, count - had));
  }
  return std::string_view(peeked_).substr(0, count);
}

std::unique_ptr<Input> open_input(const InputFile& file) {
  if (file.contents) return std::make_unique<MemoryInput>(file);
  return std::make_unique<FileInput>(file.name);
}

}  // namespace ringside
