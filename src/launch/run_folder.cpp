#include "launch/run_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <ctime>
#include <filesystem>

#include "core/text.h"
#include "formats/plans/manifest_file.h"
#include "launch/cases.h"
#include "launch/process.h"

namespace ringside {
namespace {

/// Longer than a keeper takes to end its processes.
constexpr double claim_wait_seconds = 12;

[[noreturn]] void fail_to_write(const std::string& path) {
  throw WriteError({path}, text("cannot be written: {}", std::strerror(errno)));
}

void make_parent_folders(const std::string& path) {
  const std::filesystem::path parent = std::filesystem::path(path).parent_path();
  std::error_code error;
  if (!parent.empty()) std::filesystem::create_directories(parent, error);
  if (error) throw WriteError({parent.string()}, text("the folder cannot be made: {}", error.message()));
}

}  // namespace

std::string utc_time() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 32> words{};
  std::strftime(words.data(), words.size(), "%FT%TZ", gmtime_r(&now, &parts));
  return words.data();
}

std::string make_run_folder(const std::string& parent, const std::string& plan_name, const std::string& plan_source) {
  std::string time = utc_time();
  std::erase_if(time, [](char c) { return c == '-' || c == ':'; });
  const std::string stem =
      (std::filesystem::path(parent) / (file_name_part(plan_name) + "-" + time)).lexically_normal();
  make_parent_folders(stem);
  std::string folder = stem;
  for (int number = 2; mkdir(folder.c_str(), ACCESSPERMS) != 0; ++number) {
    if (errno != EEXIST) fail_to_write(folder);
    folder = text("{}-{:03}", stem, number);
  }
  // The plan may hold tokens, and --resume needs them.
  RawLog(folder + "/" + plan_copy_name, S_IRUSR | S_IWUSR).write(plan_source);
  return folder;
}

std::string latest_run_folder(const std::string& parent, const std::string& plan_name) {
  const std::string stem = file_name_part(plan_name) + "-";
  const std::size_t end_of_time = stem.size() + std::string_view("20260710T152727").size();
  std::string latest;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(parent, absent)) {
    const std::string name = entry.path().filename();
    const bool ours = name.starts_with(stem) && name.size() > end_of_time && name[end_of_time] == 'Z';
    if (ours && is_run_folder(entry.path())) latest = std::max(latest, entry.path().lexically_normal().string());
  }
  return latest;
}

FolderClaim::FolderClaim(const std::string& folder)
    : reserve_path_(folder + "/.reserve"),
      descriptor_(open((folder + "/.lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, DEFFILEMODE)) {
  if (descriptor_ < 0) fail_to_write(folder);
  // Keepers inherit the lock. A file system that has no locks gives another error, and goes unprotected.
  const double deadline = steady_seconds() + claim_wait_seconds;
  while (flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    if (steady_seconds() > deadline) {
      close(descriptor_);
      throw InputError({folder}, "another 'ringside run' is still working in this folder");
    }
    usleep(50'000);
  }
}

FolderClaim::~FolderClaim() {
  free_reserve();
  close(descriptor_);
}

void FolderClaim::reserve(std::size_t bytes) {
  free_reserve();
  RawLog(reserve_path_).write(std::string(bytes, ' '));
}

void FolderClaim::free_reserve() { unlink(reserve_path_.c_str()); }

void save_manifest(Manifest& manifest) {
  manifest.updated = utc_time();
  const std::string path = manifest.path_of(manifest_file_name);
  const std::string draft = manifest.path_of(".manifest");
  unlink(draft.c_str());
  RawLog file(draft);
  file.write(manifest_text(manifest));
  file.sync();
  if (std::rename(draft.c_str(), path.c_str()) != 0) fail_to_write(path);
}

void set_log_aside(const Manifest& manifest, Case& one) {
  const std::string log = manifest.path_of(one.log_name());
  if (access(log.c_str(), F_OK) != 0) return;
  std::string name;
  for (int number = 1; name.empty() || access(manifest.path_of(name).c_str(), F_OK) == 0; ++number) {
    name = text("attempts/{}.{}.log", one.id, number);
  }
  make_parent_folders(manifest.path_of(name));
  if (std::rename(log.c_str(), manifest.path_of(name).c_str()) != 0) fail_to_write(manifest.path_of(name));
  // A kill can come between a log's creation and the manifest's next version.
  if (one.earlier_attempts.empty() || one.earlier_attempts.back().log != one.log_name())
    one.earlier_attempts.emplace_back();
  one.earlier_attempts.back().log = name;
}

RawLog::RawLog(std::string path, mode_t mode) : path_(std::move(path)) {
  make_parent_folders(path_);
  descriptor_ = open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (descriptor_ < 0) fail_to_write(path_);
}

RawLog::~RawLog() { close(descriptor_); }

void RawLog::write(std::string_view words) {
  while (!words.empty()) {
    const ssize_t count = ::write(descriptor_, words.data(), words.size());
    if (count < 0) fail_to_write(path_);
    words.remove_prefix(count);
  }
}

void RawLog::sync() {
  if (fsync(descriptor_) != 0) fail_to_write(path_);
}

}  // namespace ringside
