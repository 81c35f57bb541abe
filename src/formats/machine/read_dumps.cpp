#include <algorithm>
#include <compare>
#include <filesystem>

#include "core/text.h"
#include "formats/line_reader.h"
#include "formats/logs/logs.h"
#include "formats/logs/scan.h"
#include "formats/machine/dump_faults.h"
#include "formats/machine/dumps.h"

namespace ringside {
namespace {

constexpr std::size_t max_dump_files = 1000;

/// One file may hold the output of several commands.
struct DumpContents {
  bool matrix = false;
  bool slurm = false;
  bool blocks = false;
  bool log = false;
  bool rccl = false;
  std::string gpu;
};

DumpContents dump_contents_of(const InputFile& file) {
  constexpr std::int64_t lines_searched = 5000;
  DumpContents contents;
  LineReader reader(file);
  for (std::string_view line; reader.next(line) && reader.line_number() <= lines_searched;) {
    const std::string plain = without_escapes(line.substr(0, 1 << 14));
    line = trim(plain);
    const std::string start = lower(line.substr(0, 32));
    contents.matrix = contents.matrix || is_matrix_heading(line);
    contents.blocks = contents.blocks || start.starts_with("blockname=");
    contents.slurm = contents.slurm || contents.blocks || start.starts_with("switchname=");
    contents.log = contents.log || scan::has(line, " NCCL INFO ") || scan::has(line, "# Using devices") ||
                   scan::has(line, "CA '") || scan::has(line, "Infiniband device '");
    contents.rccl = contents.rccl || scan::has(line, "RCCL version");
    if (!scan::has(line, "(UUID")) continue;
    if (scan::has(line, "(UUID: MIG-"))
      throw InputError(reader.place(), "this GPU is split by MIG, whose slices NCCL can't join; turn MIG off");
    const std::string_view gpu = trim(scan::before(scan::after(scan::after(line, "GPU "), ": "), "("));
    if (!contents.gpu.empty() && gpu != contents.gpu) {
      throw InputError(reader.place(), text("this GPU is {} and an earlier one {}; a machine has one kind of GPU",
                                            in_quotes(gpu), in_quotes(contents.gpu)));
    }
    contents.gpu = gpu;
  }
  return contents;
}

/// NCCL shows only the GPUs of its job, and so the dump with the most is taken; of those the most detailed; and of
/// those the one with the fewest faults.
struct DumpRank {
  int gpus = 0;
  int detail = 0;
  // Each is the sum over the node.
  double nvlinks = 0;
  double nic_gigabits = 0;
  double pcie_bytes_per_second = 0;
  int gpudirect = 0;

  auto operator<=>(const DumpRank&) const = default;
};

DumpRank rank_of_dump(const NodeDump& dump, int detail) {
  DumpRank rank{.gpus = dump.graph.gpu_count(), .detail = detail, .gpudirect = dump.gpu_gpudirect == false ? 0 : 1};
  for (const double links : dump.switch_links) rank.nvlinks += links;
  for (const double links : dump.direct_links) rank.nvlinks += links;
  for (const NodeGraph::Device& device : dump.graph.devices) rank.pcie_bytes_per_second += device.bytes_per_second;
  for (const NodeDump::Nic& nic : dump.nics) {
    rank.nic_gigabits += std::max(nic.gigabits, 1.0);
    rank.gpudirect += nic.gpudirect == false ? 0 : 1;
  }
  return rank;
}

class DumpReader {
 public:
  explicit DumpReader(const std::string& name) : dumps_{name} {}

  /// False if it holds nothing of use.
  bool read(const InputFile& file) {
    const std::size_t known = dumps_.notes.size();
    const auto note = [&](const char* kind) { dumps_.notes.push_back(text("Read {} as {}.", file.name, kind)); };
    if (is_topology_xml(file)) {
      NodeDump dump = read_topology_xml(file);
      const int detail = dump.shows_nvlinks ? 4 : 1;
      keep(std::move(dump), detail, file);
      note("NCCL's topology file");
      return true;
    }
    const DumpContents contents = dump_contents_of(file);
    if (contents.matrix) {
      NodeDump dump = read_topology_matrix(file);
      // A cloud's topology file is there to supply what its virtual machines hide.
      const int detail = hides_pcie_switches(dump) ? 0 : 2;
      keep(std::move(dump), detail, file);
      note("the output of nvidia-smi topo -m");
    }
    if (contents.slurm) {
      dumps_.leaves = read_slurm_topology(file);
      dumps_.blocks = contents.blocks;
      note("Slurm's topology.conf");
    }
    if (!contents.gpu.empty()) {
      dumps_.gpu = contents.gpu;
      note("the output of nvidia-smi -L");
    }
    if (contents.log) {
      read_log(file);
      dumps_.rccl = dumps_.rccl || contents.rccl;
      std::optional<NodeDump> dump = read_logged_topology(file);
      note(dump ? "a log with NCCL's graph of the node" : "a debug log or the output of ibstat");
      if (dump) keep(std::move(*dump), 3, file);
    }
    return dumps_.notes.size() > known;
  }

  ClusterDumps finish() {
    if (dumps_.gpu.empty()) dumps_.gpu = value_of(dumps_.facts, Topic::gpu);
    std::vector<std::string> lesser;
    for (const auto& [rank, name] : ranks_) {
      if (rank.gpus == best_.gpus && rank.detail == best_.detail && rank < best_) lesser.push_back(name);
    }
    if (!lesser.empty()) {
      dumps_.notes.push_back(
          text("The nodes differ, and the machine follows the best. There are fewer or slower links in {}.",
               some_of(lesser)));
    }
    return std::move(dumps_);
  }

 private:
  void keep(NodeDump dump, int detail, const InputFile& file) {
    const DumpRank rank = rank_of_dump(dump, detail);
    ranks_.emplace_back(rank, file.name);
    if (dumps_.node && rank <= best_) return;
    best_ = rank;
    dumps_.node = std::move(dump);
  }

  void read_log(const InputFile& file) {
    Logs logs = read_logs({file});
    for (std::vector<Run>* runs : {&logs.runs, &logs.evidence}) {
      for (Run& run : *runs) {
        if (run.ranks && run.nodes > 0)
          dumps_.ranks_per_node = std::max(dumps_.ranks_per_node, *run.ranks / *run.nodes);
        std::move(run.facts.begin(), run.facts.end(), std::back_inserter(dumps_.facts));
      }
    }
  }

  ClusterDumps dumps_;
  DumpRank best_;
  std::vector<std::pair<DumpRank, std::string>> ranks_;  // of each file with a node
};

ClusterDumps read_dump_folder(const std::string& folder) {
  std::vector<std::string> paths;
  std::error_code failure;
  for (const auto& entry : std::filesystem::directory_iterator(folder, failure)) {
    if (entry.is_regular_file(failure)) paths.push_back(entry.path());
    if (paths.size() > max_dump_files)
      throw InputError({folder}, text("the folder has more than the limit of {} files", with_commas(max_dump_files)));
  }
  std::sort(paths.begin(), paths.end());
  DumpReader reader(folder);
  std::vector<std::string> skipped;
  for (const std::string& path : paths) {
    if (!reader.read(path)) skipped.push_back(path);
  }
  if (skipped.size() == paths.size()) {
    throw InputError({folder},
                     "no file here describes a machine; expected NCCL's topology XML, the output of nvidia-smi topo -m "
                     "or ibstat, a log with NCCL_DEBUG=INFO, or topology.conf");
  }
  ClusterDumps dumps = reader.finish();
  if (!skipped.empty()) dumps.notes.push_back(text("Skipped {}.", some_of(skipped)));
  return dumps;
}

bool can_be_read_again(const InputFile& file) {
  std::error_code failure;
  return file.contents || std::filesystem::is_regular_file(file.name, failure);
}

}  // namespace

bool is_topology_xml(const InputFile& file) {
  constexpr std::int64_t lines_searched = 200;
  if (!can_be_read_again(file)) return false;
  LineReader reader(file);
  bool begun = false;
  for (std::string_view line; reader.next(line) && reader.line_number() <= lines_searched;) {
    if (!begun && !trim(line).empty() && !trim(line).starts_with('<')) return false;
    begun = begun || !trim(line).empty();
    if (scan::has(line, "<platform")) return false;
    if (scan::has(line, "<system")) return true;
  }
  return false;
}

std::optional<ClusterDumps> read_dumps(const InputFile& file) {
  std::error_code failure;
  if (!file.contents && std::filesystem::is_directory(file.name, failure)) return read_dump_folder(file.name);
  const std::string name = lower(file.name);
  if (!can_be_read_again(file) || name.ends_with(".yaml") || name.ends_with(".yml")) return std::nullopt;
  DumpReader reader(file.name);
  return reader.read(file) ? std::optional(reader.finish()) : std::nullopt;
}

}  // namespace ringside
