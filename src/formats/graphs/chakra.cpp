// Turns the ranks' Chakra nodes into one workload. A rank runs one host operation, one kernel and one transfer to or
// from memory at a time, each as soon as its dependencies allow, the lowest id first. A group's collectives run in
// order, as on a communicator of NCCL's, and beside those of other groups. Sends and receives run beside everything.

#include "formats/graphs/chakra.h"

#include <algorithm>
#include <filesystem>
#include <numeric>
#include <unordered_map>

#include "core/cancel.h"
#include "core/code.h"
#include "core/huge_pages.h"
#include "core/text.h"
#include "core/units.h"
#include "formats/graphs/chakra_nodes.h"
#include "formats/line_reader.h"
#include "formats/logs/scan.h"
#include "formats/yaml.h"

namespace ringside {
namespace {

struct ChakraFileName {
  std::string prefix;
  std::optional<int> rank;
};

std::optional<ChakraFileName> parse_chakra_name(std::string name) {
  name.resize(scan::without_compression_suffix(name).size());
  if (!name.ends_with(".et") || name.starts_with('.')) return std::nullopt;
  name.resize(name.size() - 3);
  const std::size_t dot = name.rfind('.');
  const std::optional<int> rank = scan::to_rank(dot == std::string::npos ? "" : name.substr(dot + 1));
  return ChakraFileName{rank ? name.substr(0, dot) : name, rank};
}

std::optional<std::string> groups_file_beside(const std::filesystem::path& trace) {
  const std::string prefix = parse_chakra_name(trace.filename().string()).value_or(ChakraFileName{}).prefix;
  for (const std::string& name : {prefix + ".json", std::string("groups.json")}) {
    std::error_code absent;
    if (std::filesystem::is_regular_file(trace.parent_path() / name, absent))
      return (trace.parent_path() / name).string();
  }
  return std::nullopt;
}

std::vector<int> listed_ranks(const Yaml& list) {
  std::vector<int> ranks;
  for (const Yaml& rank : list.list()) ranks.push_back(static_cast<int>(rank.integer(0, most_ranks - 1)));
  std::vector<int> sorted = ranks;
  std::sort(sorted.begin(), sorted.end());
  if (const auto twice = std::adjacent_find(sorted.begin(), sorted.end()); twice != sorted.end())
    throw InputError(list.place, text("the group has rank {} twice", *twice));
  return ranks;
}

Yaml parse_json_as_yaml(std::string source, const std::string& file) {
  std::replace(source.begin(), source.end(), '\t', ' ');
  return parse_yaml(source, file);
}

class ChakraReader {
 public:
  ChakraReader(const std::string& name, const std::map<int, std::string>& files) : files_(files), trace_{.name = name} {
    trace_.workload.streams_keep_order = false;
  }

  GraphTrace read(const ChakraOptions& options) {
    if (const auto file = options.groups ? options.groups : groups_file_beside(files_.begin()->second)) {
      const Yaml groups = parse_json_as_yaml(read_text(*file, largest_yaml_file_bytes), *file);
      for (const Yaml& group : groups.map()) defined_[group.key] = listed_ranks(group);
    }
    trace_.ranks = files_.rbegin()->first + 1;
    for (const auto& [rank, file] : files_) add_rank(rank, file);
    for (const std::string& name : trace_.group_names) {
      for (const int rank : defined_[name]) trace_.ranks = std::max(trace_.ranks, rank + 1);
    }
    if (options.ranks && (*options.ranks < trace_.ranks || *options.ranks > most_ranks))
      throw InputError(text("--ranks is {}; expected from the {} that the traces name to {}", *options.ranks,
                            trace_.ranks, with_commas(most_ranks)));
    trace_.ranks = options.ranks.value_or(trace_.ranks);
    for (std::size_t group = 0; group < calls_.size(); ++group) finish_group(group);
    add_notes();
    return std::move(trace_);
  }

 private:
  static constexpr int kernel_stream = 0;
  static constexpr int memory_stream = 1;
  using Calls = std::map<int, std::vector<std::size_t>>;  // of one group: each rank's operations, in order

  void add_rank(int rank, const std::string& file) {
    throw_if_cancelled();
    std::vector<ChakraNode> nodes = read_chakra_nodes(file, GraphTrace::max_operations / 2);
    const auto by_id = [](const ChakraNode& a, const ChakraNode& b) { return a.id < b.id; };
    if (!std::is_sorted(nodes.begin(), nodes.end(), by_id)) std::sort(nodes.begin(), nodes.end(), by_id);
    std::vector<std::uint64_t> ids;
    for (const ChakraNode& node : nodes) {
      if (!ids.empty() && ids.back() == node.id) throw InputError({file}, text("two nodes have the id {}", node.id));
      ids.push_back(node.id);
    }
    const std::size_t first = trace_.origins.size();
    // Ranks are mostly alike, and growing by doubling would copy the operations several times.
    if (first == 0) {
      const std::size_t expected = std::min(nodes.size() * files_.size(), GraphTrace::max_operations);
      reserve_on_huge_pages(trace_.workload.operations, expected);
      reserve_on_huge_pages(trace_.origins, expected);
    }
    trace_.files.push_back(file);
    for (const ChakraNode& node : nodes) {
      Operation operation = operation_of(node, rank);
      depend(operation, node.data_dependencies, ids, first);
      const auto [name, is_new] = name_numbers_.try_emplace(node.name, trace_.names.size());
      if (is_new) trace_.names.push_back(node.name);
      trace_.add(std::move(operation), {static_cast<std::uint32_t>(trace_.files.size() - 1), name->second, node.id,
                                        node.flops, node.tensor_bytes});
    }
    for (const std::size_t at : order_with_control(nodes, ids, first)) {
      Operation& operation = trace_.workload.operations[at];
      if (operation.kind != Operation::Kind::collective) continue;
      std::vector<std::size_t>& calls = calls_[operation.group][rank];
      if (!calls.empty()) operation.after.push_back(calls.back());
      calls.push_back(at);
    }
  }

  /// `ids` are those of the operations from `first` on.
  void depend(Operation& operation, const std::vector<std::uint64_t>& on, const std::vector<std::uint64_t>& ids,
              std::size_t first) {
    for (const std::uint64_t id : on) {
      const auto found = std::lower_bound(ids.begin(), ids.end(), id);
      if (found != ids.end() && *found == id) {
        operation.after.push_back(first + (found - ids.begin()));
      } else if (dangling_++ == 0) {
        first_dangling_ = trace_.files.back();
      }
    }
  }

  /// Adds the control dependencies. The converter from PyTorch fills those with its tree of calls, in which some
  /// dangle and others form cycles. A rank that shows both signs keeps only its data dependencies.
  std::vector<std::size_t> order_with_control(const std::vector<ChakraNode>& nodes,
                                              const std::vector<std::uint64_t>& ids, std::size_t first) {
    const std::int64_t dangling_before = dangling_;
    std::vector<std::size_t> data_counts;
    for (std::size_t at = 0; at < nodes.size(); ++at) {
      Operation& operation = trace_.workload.operations[first + at];
      data_counts.push_back(operation.after.size());
      depend(operation, nodes[at].control_dependencies, ids, first);
    }
    try {
      return dependency_order(trace_, first);
    } catch (const InputError& cycle) {
      if (dangling_ == dangling_before) throw;
      if (first_cycle_.empty()) first_cycle_ = cycle.what();
    }
    for (std::size_t at = 0; at < nodes.size(); ++at)
      trace_.workload.operations[first + at].after.resize(data_counts[at]);
    return dependency_order(trace_, first);
  }

  Operation operation_of(const ChakraNode& node, int rank) {
    using Type = ChakraNode::Type;
    Operation operation{.rank = rank, .stream = Operation::no_stream, .seconds = node.seconds};
    if (node.type == Type::metadata) define_groups(node.inputs);
    if (node.type == Type::metadata || node.type == Type::invalid) return operation;
    // The host's part of a call has no size.
    constexpr double barrier_type = 9;
    const bool communicates =
        node.type >= Type::send && (node.comm_bytes || (node.comm_type == barrier_type && !node.on_host));
    if (!communicates) {
      operation.kind = Operation::Kind::compute;
      operation.stream = node.on_host || node.type >= Type::send ? GraphTrace::host_stream
                         : node.type == Type::compute            ? kernel_stream
                                                                 : memory_stream;
      return operation;
    }
    operation.bytes = node.comm_bytes.value_or(0);
    if (node.type == Type::collective) {
      using enum Collective;
      constexpr std::array kinds{allreduce, reduce,   allgather,      gather,         scatter,
                                 broadcast, alltoall, reduce_scatter, reduce_scatter, barrier};
      if (node.comm_type > barrier_type)
        throw InputError({trace_.files.back()}, text("node {} has the unknown comm_type {}", node.id, node.comm_type));
      operation.kind = Operation::Kind::collective;
      operation.call.collective = kinds[static_cast<std::size_t>(node.comm_type)];
      operation.group = group_number(node.group.empty() ? "0" : node.group);
      return operation;
    }
    operation.kind = node.type == Type::send ? Operation::Kind::send : Operation::Kind::receive;
    operation.peer = static_cast<int>(node.type == Type::send ? node.destination : node.source);
    operation.tag = static_cast<int>(node.tag);
    if (files_.contains(operation.peer)) return operation;
    if (operation.peer >= most_ranks)
      throw InputError({trace_.files.back()},
                       text("node {} names rank {}, which is beyond the limit", node.id, operation.peer));
    trace_.ranks = std::max(trace_.ranks, operation.peer + 1);
    keep_recorded_time(operation);
    return operation;
  }

  /// For a call whose other side is unknown.
  void keep_recorded_time(Operation& operation) {
    operation.kind = Operation::Kind::compute;
    if (operation.seconds > 0) ++calls_with_recorded_time_;
  }

  int group_number(const std::string& name) {
    const auto [known, is_new] = group_numbers_.try_emplace(name, static_cast<int>(calls_.size()));
    if (is_new) {
      trace_.group_names.push_back(name);
      calls_.emplace_back();
    }
    return known->second;
  }

  /// PyTorch lists its groups as JSON inside a Python list of one string. A group without ranks has all of them.
  void define_groups(const std::string& inputs) {
    if (inputs.find("pg_name") == std::string::npos || inputs == last_definition_) return;
    last_definition_ = inputs;
    const std::string& file = trace_.files.back();
    if (inputs.size() > largest_yaml_file_bytes)
      throw InputError({file}, "the list of groups is beyond the limit of 2 MiB");
    const Yaml groups = parse_json_as_yaml(inputs.substr(2, inputs.size() - 4), file);
    for (const Yaml& group : groups.list()) {
      const std::string& name = group.at("pg_name").scalar();
      if (!defined_.try_emplace(name, listed_ranks(group.at("ranks"))).second || !defined_[name].empty()) continue;
      worlds_.push_back(name);
      if (const Yaml* size = group.find("group_size"))
        trace_.ranks = std::max(trace_.ranks, static_cast<int>(size->integer(0, most_ranks)));
    }
  }

  std::vector<int> members_of(std::size_t group) {
    const std::string& name = trace_.group_names[group];
    std::vector<int> members = defined_[name];
    if (!members.empty()) return members;
    if (name == "0" || std::count(worlds_.begin(), worlds_.end(), name) > 0) {
      members.resize(trace_.ranks);
      std::iota(members.begin(), members.end(), 0);
    } else {
      inferred_.push_back(in_quotes(name));
      for (const auto& [rank, calls] : calls_[group]) members.push_back(rank);
    }
    return members;
  }

  /// Checks that all members make the same calls as the lowest one, and gives each call its size.
  void finish_group(std::size_t group) {
    const std::vector<int>& members = trace_.workload.groups.emplace_back(members_of(group));
    std::vector<Operation>& operations = trace_.workload.operations;
    Calls& calls = calls_[group];
    const std::vector<std::size_t> reference = calls.begin()->second;
    std::vector<int> sorted = members;
    std::sort(sorted.begin(), sorted.end());
    for (const auto& [rank, own] : calls) {
      if (std::binary_search(sorted.begin(), sorted.end(), rank)) continue;
      throw InputError(trace_.place_of(own.front()),
                       text("{} is a call on group {}, of which rank {} is no member", trace_.words_for(own.front()),
                            in_quotes(trace_.group_names[group]), rank));
    }
    if (members.size() == 1) {
      for (const std::size_t at : reference) keep_recorded_time(operations[at]);
      return;
    }
    for (const int rank : members) {
      if (!files_.contains(rank)) calls[rank] = join_without_trace(reference, rank);
      if (!agrees(reference, calls[rank], rank)) return;
    }
    for (std::size_t call = 0; call < reference.size(); ++call) {
      // Where the members' sizes differ, as in an uneven alltoall, the largest sets the time.
      double bytes = 0;
      for (const auto& [rank, own] : calls) bytes = std::max(bytes, operations[own[call]].bytes);
      const Collective kind = operations[reference[call]].call.collective;
      const auto input = static_cast<std::uint64_t>(bytes);
      const bool is_block = kind == Collective::allgather || kind == Collective::gather;
      const std::uint64_t count = is_block ? input : block_bytes(kind, static_cast<int>(members.size()), input);
      for (const auto& [rank, own] : calls) operations[own[call]].call.count = count;
    }
  }

  /// A member that has no trace makes the calls of `reference`, each as soon as the one before it has ended.
  std::vector<std::size_t> join_without_trace(const std::vector<std::size_t>& reference, int rank) {
    std::vector<std::size_t> own;
    for (const std::size_t at : reference) {
      Operation operation = trace_.workload.operations[at];
      operation.rank = rank;
      operation.after.assign(own.end() - (own.empty() ? 0 : 1), own.end());
      const GraphTrace::Origin origin = trace_.origins[at];
      own.push_back(trace_.add(std::move(operation), origin));
    }
    return own;
  }

  bool agrees(const std::vector<std::size_t>& reference, const std::vector<std::size_t>& own, int rank) {
    const std::vector<Operation>& operations = trace_.workload.operations;
    const auto [theirs, ours] = std::mismatch(
        reference.begin(), reference.end(), own.begin(), own.end(),
        [&](std::size_t a, std::size_t b) { return operations[a].call.collective == operations[b].call.collective; });
    if (theirs == reference.end() && ours == own.end()) return true;
    const auto words = [&](auto call, auto end) {
      return call == end ? std::string("none")
                         : text("{} ({})", name_of(operations[*call].call.collective), trace_.words_for(*call));
    };
    const Operation& first = operations[reference.front()];
    trace_.findings.push_back({Code::collective_mismatch,
                               Severity::error,
                               text("As call {} on group {}, rank {} makes {}, and rank {} makes {}.",
                                    theirs - reference.begin() + 1, in_quotes(trace_.group_names[first.group]),
                                    first.rank, words(theirs, reference.end()), rank, words(ours, own.end())),
                               "Check that the traces and the groups are of one job.",
                               {trace_.place_of(reference.front()), {files_.at(rank)}}});
    return false;
  }

  void add_notes() {
    const auto warn = [&](Code code, std::string message, std::string next_step, const std::string& file) {
      trace_.findings.push_back({code, Severity::warning, std::move(message), std::move(next_step), {{file}}});
    };
    const std::string& file = trace_.files.front();
    if (dangling_ > 0)
      warn(Code::trace_warning,
           text("Dependencies on nodes that the trace lacks are ignored: {}.", with_commas(dangling_)), "",
           first_dangling_);
    if (!first_cycle_.empty())
      warn(Code::trace_warning,
           text("Control dependencies are ignored in ranks where some dangle and others form a cycle. {}.",
                first_cycle_),
           "", first_dangling_);
    if (!inferred_.empty()) {
      warn(Code::trace_warning,
           text("Nothing lists the members of group {}; they are taken to be the ranks that call it.",
                some_of(inferred_)),
           "Give the groups' file with --groups.", file);
    }
    if (calls_with_recorded_time_ > 0) {
      warn(Code::calls_unmatched,
           text("The recorded time is kept for {} whose other ranks the traces don't give.",
                counted(calls_with_recorded_time_, "call")),
           "Give every rank's trace, or the job's size with --ranks.", file);
    }
    if (std::ssize(files_) < trace_.ranks) {
      warn(Code::ranks_missing,
           text("Only {} of {} have a trace. The others are taken never to be late.", files_.size(),
                counted(trace_.ranks, "rank")),
           "", file);
    }
  }

  const std::map<int, std::string>& files_;
  GraphTrace trace_;
  std::unordered_map<std::string, std::uint32_t> name_numbers_;
  std::map<std::string, std::vector<int>> defined_;  // groups' members, by name
  std::vector<std::string> worlds_;                  // the names of groups that have all ranks
  std::string last_definition_;
  std::map<std::string, int> group_numbers_;
  std::vector<Calls> calls_;  // by group
  std::vector<std::string> inferred_;
  std::int64_t dangling_ = 0;
  std::string first_dangling_;
  std::string first_cycle_;
  std::int64_t calls_with_recorded_time_ = 0;
};

}  // namespace

std::map<int, std::string> chakra_files(const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code error;
  const bool is_folder = fs::is_directory(path, error);
  std::optional<std::string> prefix;
  if (!is_folder) prefix = fs::path(path).filename().string();
  if (!is_folder && fs::exists(path, error)) {
    const std::optional<ChakraFileName> name = parse_chakra_name(prefix.value_or(""));
    if (!name) return {};
    if (!name->rank) return {{0, path}};
    prefix = name->prefix;
  }
  const fs::path folder = is_folder ? fs::path(path) : fs::path(path).parent_path();
  std::map<std::string, std::map<int, std::string>> jobs;  // by prefix
  for (fs::directory_iterator at(folder.empty() ? "." : folder, error); !error && at != fs::directory_iterator();
       at.increment(error)) {
    const std::optional<ChakraFileName> name = parse_chakra_name(at->path().filename().string());
    if (!name || prefix.value_or(name->prefix) != name->prefix) continue;
    if (!jobs[name->prefix].emplace(name->rank.value_or(0), (folder / at->path().filename()).string()).second)
      throw InputError({path}, text("rank {} has two traces here", name->rank.value_or(0)));
  }
  if (jobs.size() > 1) {
    throw InputError({path}, text("the folder holds the traces of {} jobs; name one by its prefix, such as {}",
                                  jobs.size(), (folder / jobs.begin()->first).string()));
  }
  return jobs.empty() ? std::map<int, std::string>{} : jobs.begin()->second;
}

GraphTrace read_chakra(const std::string& name, const std::map<int, std::string>& files, const ChakraOptions& options) {
  return ChakraReader(name, files).read(options);
}

}  // namespace ringside
