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
  std::string json = read_whole(input);
  std::map<std::string, int> numbers;
  Place place{input.name(), 1};
  for (std::size_t at = json.find('{'), counted_to = 0; at != std::string::npos; at = json.find('{', at)) {
    const std::string_view passed = std::string_view(json).substr(counted_to, at - counted_to);
    place.line += std::count(passed.begin(), passed.end(), '\n');
    counted_to = at;
    // A process that is killed leaves half of its last line.
    if (!log.records.empty() && json.find('\n', at) == std::string::npos &&
        std::count(json.data() + at, json.data() + json.size(), '{') !=
            std::count(json.data() + at, json.data() + json.size(), '}'))
      break;
    PlainData data;
    add_inspected(parse_plain_json(json, at, place, data), numbers, log);
  }
  return log;
}

}  // namespace ringside
