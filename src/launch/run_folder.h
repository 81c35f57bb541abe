#pragma once

#include <sys/stat.h>

#include <string>
#include <string_view>

#include "records/manifest.h"

namespace ringside {

/// A run folder takes no more, as when the disk is full.
class WriteError : public InputError {
  using InputError::InputError;
};

/// Makes a folder in `parent` that didn't exist, named after the plan and the time, and copies the plan into it.
/// Only its owner can read that copy.
std::string make_run_folder(const std::string& parent, const std::string& plan_name, const std::string& plan_source);
/// The newest run folder of this plan in `parent`; empty if there is none.
std::string latest_run_folder(const std::string& parent, const std::string& plan_name);

/// The right to write in a run folder, which one process has at a time.
class FolderClaim {
 public:
  /// Waits a few seconds for the processes of a killed run to end, and then throws an InputError.
  explicit FolderClaim(const std::string& folder);
  FolderClaim(const FolderClaim&) = delete;
  FolderClaim& operator=(const FolderClaim&) = delete;
  ~FolderClaim();

  /// Sets disk space aside for the last manifest and the report, in case the logs fill the disk.
  void reserve(std::size_t bytes);
  void free_reserve();

 private:
  std::string reserve_path_;
  int descriptor_;
};

/// Replaces the manifest's file atomically, and notes the time.
void save_manifest(Manifest& manifest);

/// Moves the log of a case that didn't finish into attempts/, and notes it in the case.
void set_log_aside(const Manifest& manifest, Case& one);

/// A new file that holds all that was written to it, whatever then happens to us. Failures throw a WriteError.
class RawLog {
 public:
  explicit RawLog(std::string path, mode_t mode = DEFFILEMODE);
  RawLog(const RawLog&) = delete;
  RawLog& operator=(const RawLog&) = delete;
  ~RawLog();

  void write(std::string_view words);
  /// Returns when the file would survive a loss of power.
  void sync();

 private:
  std::string path_;
  int descriptor_;
};

/// As in 2026-07-10T15:27:27Z.
std::string utc_time();

}  // namespace ringside
