#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"

namespace ringside {

/// What a fact is about. The comments show its subject, if it has one, and its value.
enum class Topic : std::uint8_t {
  library_version,  // "2.22.3": NCCL's, RCCL's or MPI's
  tool_version,     // the benchmark's
  driver_version,   // "12020"
  setting,          // of the benchmark: "iters" = "20", "nGpus" = "8"
  gpu,              // "NVIDIA H100 80GB HBM3"
  ranks,            // in a communicator: "16"
  nodes,            // "2"
  network,          // "IB", "Socket" or a plugin's name
  plugin,           // the network plugin and its version
  provider,         // libfabric's: "efa", "cxi", "tcp"
  nics,             // the devices that NCCL may use: "IB" = "mlx5_0:1/IB mlx5_1:1/IB"
  nic_speed,        // in Mb/s: "mlx5_0" = "400000"
  no_rdma,          // why NCCL found no RDMA device
  transport,        // of a connection: "P2P", "MNNVL", "SHM", "NET/IB", "NET/Socket", "COLLNET/SHARP"
  nic_used,         // a device's number in a connection: "0"
  gpudirect,        // of a network connection: "on" or "off"
  gdr_disabled,     // NCCL's reason
  channels,         // "coll" = "12", likewise "p2p", "nvls" and "rings"
  graph,            // what NCCL's search found: "ring" = "6 x 20/20 GB/s NVL/PIX"
  nvls,             // "available", "not available" or "connected"
  tuning,           // "allreduce 1024" = "ring LL"
  environment,      // "NCCL_ALGO" = "Ring"
  affinity,         // a CPU mask
  unfinished_init,  // ranks that began to initialise and never completed: "3, 5-7"
  warning,          // NCCL's source file = its message
  continuation,     // a warning's message = a further line of it
  failure,          // the rank that printed it, if known = a line that says why the job ended
  wait,             // see records/wait.h
  address,          // that NCCL's bootstrap announces: "eth0" = "192.0.2.1"
  port,             // from ibstat: "mlx5_0:1" = "active 400 InfiniBand", with the rate in Gb/s, and "1X" after it if so narrow
  placement,        // a host = the size of the largest communicator, then its ranks there: "a" = "16 0 1 2"
  wrong_data,       // a line that says that validation failed
  ran_alone,        // a line that shows that the processes did not form one job
  note,             // "collective" = how it was inferred; "memory" = the size that the sweep was cut to
};
constexpr int topic_count = static_cast<int>(Topic::note) + 1;

std::string_view name_of(Topic topic);
std::optional<Topic> find_topic(std::string_view name);

/// The subject of a Topic::warning that says nothing about the job's fate: one that NCCL printed as information, or its
/// last one, harmless or not, as nccl-tests repeats it after the footer.
constexpr const char* remark_subject = "remark";

/// The subject of the Topic::note for a line on which torchrun starts the ranks anew.
constexpr const char* restart_note = "restart";

/// The tool of a run that has facts and no table: NCCL's debug output, or what else a job printed.
constexpr const char* job_output_tool = "nccl-debug";

/// The first line on which a host stated a fact.
struct Sighting {
  std::string host;
  std::int64_t line = 0;
};

/// One piece of log evidence, however often and by however many hosts it was printed.
struct Fact {
  Topic topic = Topic::note;
  std::string subject;
  std::string value;
  Place place;  // of its first line
  std::int64_t count = 1;
  std::vector<Sighting> hosts;  // empty where the lines name no host
};

/// Pointers into a list of facts, which must outlive them.
using FactList = std::vector<const Fact*>;

FactList facts_about(const std::vector<Fact>& facts, Topic topic);
FactList facts_about(const std::vector<Fact>& facts, Topic topic, std::string_view subject);
/// The first fact with this value; null if there is none.
const Fact* find_value(const std::vector<Fact>& facts, Topic topic, std::string_view value);
/// The value of the first fact with this subject; empty if there is none.
std::string value_of(const std::vector<Fact>& facts, Topic topic, std::string_view subject = "");

/// The distinct values, in their order.
std::vector<std::string> values_of(const FactList& facts);
std::vector<Place> places_of(const FactList& facts);

}  // namespace ringside
