#include "formats/logs/log_lines.h"

#include <cstdint>
#include <filesystem>
#include <set>
#include <utility>

#include "core/shortened.h"
#include "core/text.h"
#include "formats/input/archive.h"
#include "formats/logs/sources.h"
#include "formats/plans/manifest_file.h"

namespace ringside {
namespace {

class LineQuoter {
 public:
  using Lines = std::map<std::string, std::string>;

  explicit LineQuoter(const std::vector<Place>& places) {
    for (const Place& place : places) {
      // The copy of a plan holds its secrets.
      if (std::filesystem::path(place.file).filename() != plan_copy_name) wanted_[place.file].insert(place.line);
    }
  }

  Lines finish() {
    std::set<std::string> files;
    for (const auto& [name, lines] : wanted_) files.insert(file_on_disk(name));
    files.erase("");
    Lines all;
    for (const std::string& file : files) {
      try {
        Lines lines;
        if (quote(open_input(file), secrets_for(file), lines)) all.merge(lines);
      } catch (const InputError&) {
        continue;  // the file has changed since it was judged, or is damaged; its places are still named
      }
    }
    return all;
  }

 private:
  /// Those of the plan, for a log in a run folder.
  const Secrets& secrets_for(const std::string& file) {
    std::error_code ignored;
    const std::string folder = std::filesystem::weakly_canonical(file, ignored).parent_path().parent_path();
    if (!secrets_.contains(folder))
      secrets_.emplace(folder, is_run_folder(folder) ? read_manifest(folder).secrets : Secrets{});
    return secrets_.at(folder);
  }

  /// False if there is a run folder in an archive, whose secrets are not known here.
  bool quote(std::unique_ptr<Input> input, const Secrets& secrets, Lines& lines) {
    const std::string name = input->name();
    if (name.ends_with(text("/{}", manifest_file_name))) return false;
    const auto inside = wanted_.lower_bound(name + "/");
    if (inside != wanted_.end() && inside->first.starts_with(name + "/")) {
      Archive archive(decompressed(std::move(input)));
      while (std::unique_ptr<Input> member = archive.next()) {
        if (!quote(std::move(member), secrets, lines)) return false;
      }
    } else if (const auto numbers = wanted_.find(name); numbers != wanted_.end()) {
      LogSource source(decompressed(std::move(input)));
      // A line of JSON may hold a whole environment.
      if (is_json_log(source)) return true;
      for (std::string_view line; source.line_number() < *numbers->second.rbegin() && source.next(line);) {
        if (numbers->second.contains(source.line_number()) && !trim(line).empty())
          lines[to_string({name, source.line_number()})] = fit_to_show(trim(line), secrets);
      }
    }
    return true;
  }

  /// Secrets are looked for in more than is shown, so that none is cut in two before it is found.
  static std::string fit_to_show(std::string_view line, const Secrets& secrets) {
    constexpr std::size_t most_searched = 8192;
    constexpr std::size_t most_shown = 300;
    return shortened(without_controls(secrets.hidden(std::string(line.substr(0, most_searched)))), most_shown);
  }

  std::map<std::string, std::set<std::int64_t>> wanted_;
  std::map<std::string, Secrets> secrets_;
};

}  // namespace

std::string file_on_disk(const std::string& name) {
  std::error_code ignored;
  std::filesystem::path path = name;
  while (path.has_relative_path() && !std::filesystem::exists(path, ignored)) path = path.parent_path();
  return std::filesystem::is_regular_file(path, ignored) ? path.string() : "";
}

std::map<std::string, std::string> read_log_lines(const std::vector<Place>& places) {
  return LineQuoter(places).finish();
}

}  // namespace ringside
