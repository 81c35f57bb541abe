#include "report/runs.h"

#include <algorithm>
#include <set>

#include "core/text.h"
#include "report/dates.h"
#include "report/json.h"

namespace ringside {
namespace {

template <typename Value>
void add_if_known(Json& object, const char* key, const std::optional<Value>& value) {
  if (value) object[key] = *value;
}

Json row_json(const Row& row, Source source) {
  Json object = {{"bytes", row.bytes},
                 {"total_bytes", row.total_bytes},
                 {"seconds", row.seconds},
                 {"algbw_gbs", or_null(row.algbw_gbs)},
                 {"busbw_gbs", or_null(row.busbw_gbs)}};
  const bool predicted = source == Source::predicted;
  if (predicted || !row.algorithm.empty()) object["algorithm"] = or_null(row.algorithm);
  if (!row.protocol.empty()) object["protocol"] = row.protocol;
  if (row.channels > 0) object["channels"] = row.channels;
  if (predicted) {
    object["bottleneck"] = or_null(row.bottleneck.words);
    object["method"] = or_null(row.method);
  }
  if (!row.type.empty()) object["type"] = row.type;
  if (!row.op.empty()) object["op"] = row.op;
  add_if_known(object, "ceiling_seconds", row.ceiling_seconds);
  if (row.range) object["range_seconds"] = {row.range->min_seconds, row.range->max_seconds};
  add_if_known(object, "in_place_seconds", row.in_place_seconds);
  add_if_known(object, "min_seconds", row.min_seconds);
  add_if_known(object, "max_seconds", row.max_seconds);
  add_if_known(object, "first_call_seconds", row.first_call_seconds);
  add_if_known(object, "slowest_rank", row.slowest_rank);
  add_if_known(object, "wrong_values", row.wrong_values);
  return object;
}

Json run_keys_json(const Run& run) {
  return {{"source", run.source == Source::measured ? "measured" : "predicted"},
          {"tool", or_null(run.tool)},
          {"collective", or_null(collective_name(run))},
          {"ranks", or_null(run.ranks)},
          {"nodes", or_null(run.nodes)},
          {"group", run.group},
          {"status", name_of(run.status)}};
}

Json facts_json(const std::vector<Fact>& facts) {
  Json list = Json::array();
  for (const Fact& fact : facts) {
    Json hosts = Json::object();
    // Appending directly avoids the search that an ordered object makes for each new key.
    for (const Sighting& seen : fact.hosts) hosts.get_ref<Json::object_t&>().emplace_back(seen.host, seen.line);
    list.push_back({{"topic", name_of(fact.topic)},
                    {"subject", or_null(fact.subject)},
                    {"value", fact.value},
                    {"file", fact.place.file},
                    {"line", fact.place.line},
                    {"count", fact.count},
                    {"hosts", std::move(hosts)}});
  }
  return list;
}

Json run_json(const Run& run) {
  Json object = run_keys_json(run);
  object["labels"] = run.labels;
  if (!run.place.file.empty()) {
    object["file"] = run.place.file;
    object["line"] = run.place.line;
    object["library_version"] = or_null(value_of(run.facts, Topic::library_version));
    object["hosts"] = run.hosts;
  }
  Json rows = Json::array();
  for (const Row& row : run.rows) {
    rows.push_back(row_json(row, run.source));
    if (row.line > 0) rows.back()["line"] = row.line;
  }
  object["rows"] = std::move(rows);
  if (!run.facts.empty()) object["facts"] = facts_json(run.facts);
  return object;
}

std::string csv_value(const Json& object, const std::string& key) {
  const auto value = object.find(key);
  return value == object.end() ? "" : cell_of(*value);
}

std::vector<std::string> keys_in(const Json& object) {
  std::vector<std::string> keys;
  for (const auto& entry : object.items()) keys.push_back(entry.key());
  return keys;
}

bool lists(const std::vector<std::string>& keys, const std::string& key) {
  return std::find(keys.begin(), keys.end(), key) != keys.end();
}

std::vector<std::string> row_keys_in(const std::vector<Run>& runs) {
  std::vector<std::string> keys = keys_in(row_json({}, Source::measured));
  for (const Run& run : runs) {
    for (const Row& row : run.rows) {
      for (const std::string& key : keys_in(row_json(row, run.source))) {
        if (!lists(keys, key) && key != "range_seconds") keys.push_back(key);
      }
    }
  }
  return keys;
}

struct RunColumn {
  const char* title;
  std::vector<std::string> cells;  // one for each run
};

/// Empty if it is too long for a spreadsheet's cell.
std::string hosts_cell(const Run& run) {
  constexpr std::size_t longest_cell = 32'767;
  const std::string hosts = join(run.hosts, " ");
  return hosts.size() > longest_cell ? "" : hosts;
}

}  // namespace

Json runs_json(const std::vector<Run>& runs) {
  Json list = Json::array();
  for (const Run& run : runs) list.push_back(run_json(run));
  return list;
}

std::string logs_json_text(const std::vector<Run>& runs, const std::vector<Run>& evidence,
                           const std::vector<Finding>& notes) {
  // Run by run, because a tree of JSON values takes ten times the memory of its text.
  std::string whole = json_text({{"evidence", runs_json(evidence)}, {"findings", findings_json(notes)}});
  std::string list = "\"runs\": [";
  for (const Run& run : runs) {
    list += &run == runs.data() ? "\n    " : ",\n    ";
    for (const char c : run_json(run).dump(2, ' ', false, Json::error_handler_t::replace)) {
      list += c;
      if (c == '\n') list += "    ";
    }
  }
  list += runs.empty() ? "],\n  " : "\n  ],\n  ";
  const std::size_t at = whole.find("\"evidence\"");
  return std::move(list.insert(0, whole, 0, at).append(whole, at));
}

Table runs_csv(const std::vector<Run>& runs) {
  const std::vector<std::string> run_keys = keys_in(run_keys_json({}));
  const std::vector<std::string> row_keys = row_keys_in(runs);
  std::set<std::string> labels;
  for (const Run& run : runs) {
    for (const auto& label : run.labels) labels.insert(label.first);
  }
  // A swept number of nodes or a forced algorithm has its column already.
  // In a measurement, though, the algorithm that was asked for need not be the one that ran.
  const bool measured = !runs.empty() && runs.front().source == Source::measured;
  std::erase_if(labels, [&](const std::string& label) {
    return lists(run_keys, label) || (!measured && lists(row_keys, label));
  });
  // Where each run began keeps repeated runs apart when the table is read back.
  const bool placed = runs.size() > 1 && !runs.front().place.file.empty() && !labels.contains("run");

  Table table;
  for (const std::string& key : run_keys) table.columns.push_back({key});
  for (const std::string& label : labels) table.columns.push_back({lists(row_keys, label) ? "label_" + label : label});
  for (const std::string& key : row_keys) table.columns.push_back({key});
  if (placed) table.columns.push_back({"run"});
  std::vector<RunColumn> last_columns = {{"hosts"}, {"date"}};
  for (const Run& run : runs) {
    last_columns[0].cells.push_back(hosts_cell(run));
    last_columns[1].cells.push_back(recorded_date(run));
  }
  std::erase_if(last_columns, [&](const RunColumn& column) {
    return labels.contains(column.title) ||
           std::all_of(column.cells.begin(), column.cells.end(), [](const std::string& cell) { return cell.empty(); });
  });
  for (const RunColumn& column : last_columns) table.columns.push_back({column.title});
  for (const Run& run : runs) {
    const Json keys = run_keys_json(run);
    std::vector<std::string> shared;
    shared.reserve(table.columns.size());
    for (const std::string& key : run_keys) shared.push_back(csv_value(keys, key));
    for (const std::string& label : labels) shared.push_back(run.labels.contains(label) ? run.labels.at(label) : "");
    for (const Row& row : run.rows) {
      const Json values = row_json(row, run.source);
      std::vector<std::string>& cells = table.rows.emplace_back(shared);
      for (const std::string& key : row_keys) cells.push_back(csv_value(values, key));
      if (placed) cells.push_back(to_string(run.place));
      for (const RunColumn& column : last_columns) cells.push_back(column.cells[&run - runs.data()]);
    }
  }
  return table;
}

}  // namespace ringside
