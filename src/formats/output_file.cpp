#include "formats/output_file.h"

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <utility>

#include "core/error.h"
#include "core/text.h"

namespace ringside {
namespace {

// The drafts that a signal handler must remove. No command has more open at once.
std::array<std::atomic<const char*>, 4> open_drafts;

void replace_open_draft(const char* old, const char* with) {
  for (std::atomic<const char*>& slot : open_drafts) {
    if (const char* expected = old; slot.compare_exchange_strong(expected, with)) return;
  }
}

}  // namespace

void remove_drafts() {
  for (const std::atomic<const char*>& slot : open_drafts) {
    if (const char* draft = slot) unlink(draft);
  }
}

OutputFile::OutputFile(const std::string& path) : name_(path == "-" ? "standard output" : path) {
  struct stat old = {};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (path == "-" || path == "/dev/stdout") {
    file_ = fdopen(dup(STDOUT_FILENO), "w");
  } else if (exists && !S_ISREG(old.st_mode)) {
    file_ = std::fopen(path.c_str(), "we");
  } else {
    // Through a symbolic link, it is the file behind it that is replaced.
    target_ = exists ? std::filesystem::canonical(path).string() : path;
    draft_ = text("{}.{}.partial", target_, getpid());
    file_ = std::fopen(draft_.c_str(), "wxe");
    if (file_ != nullptr) replace_open_draft(nullptr, draft_.c_str());
    if (file_ != nullptr && exists) fchmod(fileno(file_), old.st_mode & ACCESSPERMS);
  }
  if (file_ == nullptr) fail();
}

OutputFile::~OutputFile() {
  if (file_ != nullptr) std::fclose(file_);
  if (!draft_.empty()) std::remove(draft_.c_str());
  replace_open_draft(draft_.c_str(), nullptr);
}

void OutputFile::fail() const { throw InputError({name_}, text("cannot be written: {}", std::strerror(errno))); }

void OutputFile::write(std::string_view words) {
  if (!words.empty() && std::fwrite(words.data(), 1, words.size(), file_) != words.size()) fail();
}

void OutputFile::commit() {
  if (std::fclose(std::exchange(file_, nullptr)) != 0) fail();
  if (!draft_.empty() && std::rename(draft_.c_str(), target_.c_str()) != 0) fail();
  replace_open_draft(draft_.c_str(), nullptr);
  draft_.clear();
}

void write_file(const std::string& path, std::string_view words) {
  OutputFile file(path);
  file.write(words);
  file.commit();
}

}  // namespace ringside
