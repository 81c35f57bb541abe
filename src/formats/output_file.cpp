#include "formats/output_file.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <utility>

#include "core/error.h"
#include "core/text.h"

namespace ringside {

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
    if (file_ != nullptr && exists) fchmod(fileno(file_), old.st_mode & ACCESSPERMS);
  }
  if (file_ == nullptr) fail();
}

OutputFile::~OutputFile() {
  if (file_ != nullptr) std::fclose(file_);
  if (!draft_.empty()) std::remove(draft_.c_str());
}

void OutputFile::fail() const { throw InputError({name_}, text("cannot be written: {}", std::strerror(errno))); }

void OutputFile::write(std::string_view words) {
  if (!words.empty() && std::fwrite(words.data(), 1, words.size(), file_) != words.size()) fail();
}

void OutputFile::commit() {
  if (std::fclose(std::exchange(file_, nullptr)) != 0) fail();
  if (!draft_.empty() && std::rename(draft_.c_str(), target_.c_str()) != 0) fail();
  draft_.clear();
}

void write_file(const std::string& path, std::string_view words) {
  OutputFile file(path);
  file.write(words);
  file.commit();
}

}  // namespace ringside
