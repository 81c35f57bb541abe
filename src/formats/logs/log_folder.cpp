#include "formats/logs/log_folder.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <utility>

#include "core/code.h"
#include "core/parallel.h"
#include "formats/input/archive.h"
#include "formats/logs/folder_file.h"
#include "formats/logs/log_names.h"
#include "formats/logs/own_report.h"
#include "formats/logs/scan.h"
#include "formats/logs/sources.h"
#include "formats/plans/case_logs.h"
#include "formats/plans/manifest_file.h"
#include "formats/training/training_files.h"

namespace ringside {
namespace {

using FileKind = FolderFile::Kind;

/// Whether a document holds a log that was pasted with its header, and doesn't merely quote a table. A README often
/// shows what to expect, so there it takes a whole run with its hosts.
bool holds_pasted_log(const Logs& logs, bool readme) {
  return std::any_of(logs.runs.begin(), logs.runs.end(), [&](const Run& run) {
    if (readme) return !run.hosts.empty() && !run.rows.empty() && run.status != RunStatus::truncated;
    return !value_of(run.facts, Topic::tool_version).empty() || !value_of(run.facts, Topic::setting, "nThread").empty();
  });
}

FolderFile read_folder_file(std::unique_ptr<Input> input, const LogOptions& options) {
  const std::string path = input->name();
  bool document = is_document_name(path);
  try {
    LogSource source(std::move(input));
    if (is_own_report(source.head()))
      return {path, FileKind::stray, path + " is one of Ringside's reports, which are read only where they are named"};
    // A file that begins like a script may still be the output of a job that printed its script first.
    const bool script = !source.head().empty() && source.head().front().starts_with("#!");
    Logs logs = read_log_file(source, options);
    if (!(document || script) || holds_pasted_log(logs, is_readme_name(path)) || (!document && !logs.runs.empty()))
      return {.path = path, .logs = std::move(logs)};
    return {path, document ? FileKind::stray : FileKind::unknown, path + ": this is a document or a script"};
  } catch (const NotALog& error) {
    return {path, document ? FileKind::stray : error.kind, error.what()};
  } catch (const InputError& error) {
    return {path, document ? FileKind::stray : FileKind::unreadable, error.what()};
  }
}

/// Gathers the files of a folder, with those of the archives in it.
class LogFolder {
 public:
  LogFolder(std::string root, const LogOptions& options) : root_(std::move(root)), options_(options) {}

  void add_path(const std::string& path) {
    std::error_code ignored;
    try {
      if (!std::filesystem::exists(path, ignored)) {
        files_.push_back({path, FileKind::unknown, path + ": the link leads nowhere"});
      } else if (std::filesystem::is_directory(path, ignored)) {
        files_.push_back({.path = path, .logs = read_run_folder(path, options_)});
      } else {
        add(open_input(path));
      }
    } catch (const InputError& error) {
      files_.push_back({path, FileKind::unreadable, error.what()});
    }
  }

  void add(std::unique_ptr<Input> input) {
    const std::string path = input->name();
    try {
      input = decompressed(std::move(input));
      if (is_archive(*input)) return add_archive(std::move(input));
      if (path.ends_with(text("/{}", manifest_file_name)) && scan::has(input->peek(128), "\"ringside_manifest\""))
        return add_manifest(std::move(input));
      if (path.ends_with(text("/{}", plan_copy_name))) return add_plan(std::move(input));
      if (const std::optional<TrainingFormat> format = training_format_of(*input))
        return files_.push_back({.path = path, .logs = {.job = read_training_file(*input, *format)}});
      files_.push_back(read_folder_file(std::move(input), options_));
    } catch (const NotALog& error) {
      files_.push_back({path, error.kind, error.what()});
    } catch (const InputError& error) {
      files_.push_back({path, FileKind::unreadable, error.what()});
    }
  }

  void add_all(LogFolder other) {
    std::move(other.files_.begin(), other.files_.end(), std::back_inserter(files_));
    std::move(other.manifests_.begin(), other.manifests_.end(), std::back_inserter(manifests_));
    plans_.merge(other.plans_);
  }

  /// `noun` is "folder" or "archive".
  Logs finish(std::string_view noun) {
    for (Manifest& manifest : manifests_) {
      if (const auto plan = plans_.find(manifest.path_of(plan_copy_name)); plan != plans_.end())
        take_secrets_from(plan->second, manifest);
      apply_archived_manifest(manifest, files_);
    }
    std::stable_sort(files_.begin(), files_.end(), [](auto& a, auto& b) { return a.path < b.path; });
    mark_damaged_dumps();
    // In a training job's folder, a rank's log may well hold nothing that is read.
    const auto is_of_job = [](const FolderFile& file) { return !file.logs.job.empty(); };
    const bool of_job = std::any_of(files_.begin(), files_.end(), is_of_job);
    LogNames names;
    bool any = false;
    for (const FolderFile& file : files_) {
      if (file.kind == FileKind::log && !(of_job && file.logs.runs.empty())) names.add(file.path);
      any = any || file.kind == FileKind::log;
    }
    if (!any) throw InputError({root_}, text("the {} holds no benchmark log{}", noun, best_reason()));

    Logs logs;
    Finding skipped{.code = Code::file_skipped};
    std::vector<std::string> skipped_names;
    for (FolderFile& file : files_) {
      if (file.kind == FileKind::log) {
        append(logs, std::move(file.logs));
      } else if (file.kind == FileKind::unreadable) {
        logs.notes.push_back(unreadable_file(file.path, file.reason));
      } else if (file.kind != FileKind::stray && names.is_like(file.path, file.kind == FileKind::empty)) {
        const std::string_view lack = file.kind == FileKind::empty ? "is empty" : "holds no results";
        logs.runs.push_back(dead_run({file.path, 1}, text("the file {}, unlike the logs beside it", lack), options_));
      } else {
        skipped.evidence.push_back({file.path});
        skipped_names.push_back(std::filesystem::path(file.path).lexically_relative(root_).string());
      }
    }
    if (skipped_names.empty()) return logs;
    constexpr std::size_t most_named = 5;
    skipped.message = text("Skipped {} without benchmark results: {}.", counted(std::ssize(skipped_names), "file"),
                           some_of(skipped_names, ", ", most_named));
    logs.notes.push_back(std::move(skipped));
    return logs;
  }

 private:
  void add_archive(std::unique_ptr<Input> input) {
    const std::size_t name_length = input->name().size();
    Archive archive(std::move(input));
    const auto is_hidden = [&](std::string_view name) { return scan::has(name.substr(name_length), "/."); };
    while (std::unique_ptr<Input> member = archive.next()) {
      if (!is_hidden(member->name())) add(std::move(member));
    }
    for (const std::string& link : archive.dangling_links()) {
      if (!is_hidden(link)) files_.push_back({link, FileKind::unknown, link + ": the link leads out of the archive"});
    }
  }

  void add_manifest(std::unique_ptr<Input> input) {
    constexpr std::size_t most_manifest_bytes = 128 << 20;
    const std::string folder = std::filesystem::path(input->name()).parent_path().string();
    manifests_.push_back(parse_manifest(read_text(LineReader(std::move(input)), most_manifest_bytes), folder));
  }

  void add_plan(std::unique_ptr<Input> input) {
    constexpr std::size_t most_plan_bytes = 2 << 20;
    const std::string path = input->name();
    plans_[path] = read_text(LineReader(std::move(input)), most_plan_bytes);
    files_.push_back({path, FileKind::stray, path + ": this is a plan"});
  }

  /// A file that is named like the dumps but gave nothing is a damaged dump: the culprit of a hang often leaves one.
  void mark_damaged_dumps() {
    const auto pattern = [](const std::string& path) { return without_numbers(scan::file_name(path)); };
    std::set<std::string> patterns;
    for (const FolderFile& file : files_) {
      if (!file.logs.job.dumps.empty()) patterns.insert(pattern(file.path));
    }
    for (FolderFile& file : files_) {
      if (file.kind == FileKind::log || !patterns.contains(pattern(file.path))) continue;
      const std::string_view damage = file.kind == FileKind::empty ? "is empty" : "is cut short or damaged";
      file.logs.job.dumps = {damaged_dump(file.path, text("{} {}", file.path, damage))};
      file.kind = FileKind::log;
    }
  }

  /// Of the file that was most likely meant to be read.
  std::string best_reason() const {
    const auto rank = [](const FolderFile& file) {
      return std::pair(file.kind == FileKind::unreadable, file.path.ends_with(".csv"));
    };
    const auto best =
        std::max_element(files_.begin(), files_.end(), [&](auto& a, auto& b) { return rank(a) < rank(b); });
    return best == files_.end() ? "" : "; " + best->reason;
  }

  std::string root_;
  const LogOptions& options_;
  std::vector<FolderFile> files_;
  std::vector<Manifest> manifests_;           // of the run folders in archives
  std::map<std::string, std::string> plans_;  // their copies of the plan, by path
};

/// Adds the files under `folder`, and sets aside its links to other folders.
void list_log_folder(const std::string& folder, std::vector<std::string>& files, std::set<std::string>& links) {
  std::error_code error;
  for (std::filesystem::recursive_directory_iterator at(folder, error), end; !error && at != end; at.increment(error)) {
    std::error_code ignored;
    if (at->path().filename().string().starts_with('.')) {
      at.disable_recursion_pending();
    } else if (at->is_regular_file(ignored) || !at->exists(ignored) ||
               (at->is_directory(ignored) && is_run_folder(at->path()))) {
      files.push_back(at->path().string());
      at.disable_recursion_pending();
    } else if (at->is_directory(ignored) && at->is_symlink(ignored)) {
      links.insert(at->path().string());
    }
  }
  if (error) throw InputError({folder}, text("cannot be listed: {}", error.message()));
}

}  // namespace

std::vector<std::string> files_in_log_folder(const std::string& folder) {
  const auto real_path = [](const std::string& path) {
    std::error_code ignored;
    return (std::filesystem::canonical(path, ignored) / "").string();
  };
  std::vector<std::string> files;
  std::vector<std::string> listed;  // real paths
  for (std::set<std::string> pending{folder}; !pending.empty();) {
    const std::string next = std::move(pending.extract(pending.begin()).value());
    const std::string real = real_path(next);
    // A link such as "latest" would count its logs twice, and one that leads upwards would bring in others.
    if (!listed.empty() && (scan::starts_with_any(real, listed) || listed.front().starts_with(real))) continue;
    listed.push_back(real);
    list_log_folder(next, files, pending);
  }
  return files;
}

Logs read_log_folder(const std::string& folder, const LogOptions& options) {
  if (is_run_folder(folder)) return read_run_folder(folder, options);
  LogFolder files(folder, options);
  const std::vector<std::string> paths = files_in_log_folder(folder);
  std::vector<LogFolder> parts(paths.size(), files);
  parallel_for(paths.size(), [&](std::size_t at) { parts[at].add_path(paths[at]); });
  for (LogFolder& part : parts) files.add_all(std::move(part));
  return files.finish("folder");
}

Logs read_log_archive(std::unique_ptr<Input> archive, const LogOptions& options) {
  LogFolder files(archive->name(), options);
  files.add(std::move(archive));
  return files.finish("archive");
}

}  // namespace ringside
