// NCCL's inspector plugin writes a JSON object for each operation that has ended, one after the other.
#include <algorithm>
#include <map>

#include "core/text.h"
#include "core/units.h"
#include "formats/training/plain_data.h"
#include "formats/training/training_files.h"

namespace ringside {
namespace {

void add_inspected(PlainData::Value object, std::map<std::string, int>& numbers, InspectorLog& log) {
  constexpr std::int64_t most = std::int64_t{1} << 62;
  const PlainData::Value header = object["header"];
  const PlainData::Value performance = object["coll_perf"];
  const std::optional<Collective> collective = operation_named(performance["coll"].words()).collective;
  if (!collective) return;
  const auto [number, fresh] = numbers.try_emplace(std::string(header["id"].words()), log.communicators.size());
  if (fresh) {
    log.communicators.push_back({number->first, static_cast<int>(header["rank"].count(most_ranks)),
                                 static_cast<int>(header["n_ranks"].count(most_ranks))});
    log.host = object["metadata"]["hostname"].words();
    log.pid = object["metadata"]["pid"].count(most);
  }
  log.records.push_back({number->second, *collective, performance["coll_sn"].count(most),
                         std::clamp(performance["coll_exec_time_us"].number(), 0.0, 1e15) / 1e6,
                         static_cast<double>(object["metadata"]["dump_timestamp_us"].count(most)) / 1e6});
}

}  // namespace

InspectorLog read_inspector_log(Input& input) {
  InspectorLog log{.file = input.name()};
  std::map<std::string, int> numbers;
  try {
    for_each_json_object(input, [&](PlainData::Value object) { add_inspected(object, numbers, log); });
  } catch (const CutOff&) {
    // A process that is killed leaves half of its last object.
    if (log.records.empty()) throw;
  }
  return log;
}

}  // namespace ringside
