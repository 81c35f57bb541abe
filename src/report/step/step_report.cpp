#include "report/step/step_report.h"

#include <cmath>

#include "report/json.h"

namespace ringside {
namespace {

/// The keys that are also CSV's columns.
Json layout_figures(const StepPrediction& point, const LayoutResult& result) {
  const Layout& layout = result.layout;
  const auto [low, high] = point.range_of(result);
  return {{"dp", layout.dp},
          {"tp", layout.tp},
          {"pp", layout.pp},
          {"cp", layout.cp},
          {"ep", layout.ep},
          {"vp", layout.vp},
          {"micro_batch", layout.micro_batch},
          {"microbatches", microbatches(point.training, layout)},
          {"zero", layout.zero},
          {"shard_group", layout.shard_group},
          {"recompute", recompute_names[static_cast<std::size_t>(layout.recompute)]},
          {"gpus", point.training.gpus},
          {"seconds", result.seconds},
          {"low_seconds", low},
          {"high_seconds", high},
          {"tokens_per_second", point.tokens_per_second(result)},
          {"mfu_percent", 100 * point.mfu(result)},
          {"memory_bytes", std::ceil(result.memory.bytes())},
          {"fits", result.fits},
          {"bottleneck", bottleneck_of(result).first}};
}

Json layout_json(const StepPrediction& point, const LayoutResult& result) {
  Json json = layout_figures(point, result);
  json["bottleneck_words"] = bottleneck_of(result).second;
  for (const auto& [part, seconds] : result.parts.named()) json["parts"][part + "_seconds"] = seconds;
  const StepMemory& memory = result.memory;
  json["memory"] = {{"stage", memory.stage},
                    {"weight_bytes", memory.weight_bytes},
                    {"gradient_bytes", memory.gradient_bytes},
                    {"optimiser_bytes", memory.optimiser_bytes},
                    {"activation_bytes", memory.activation_bytes},
                    {"overhead_bytes", memory.overhead_bytes},
                    {"runtime_bytes", memory.runtime_bytes}};
  json["chunk_layers"] = result.chunk_layers;
  json["notes"] = result.notes;
  json["labels"] = point.labels;
  return json;
}

Json step_point_json(const StepPrediction& point) {
  const Training& training = point.training;
  Json json = {
      {"model",
       {{"name", training.model.name},
        {"parameters", total_parameters(training.model)},
        {"active_parameters", active_parameters(training.model)},
        {"flops_per_token", model_flops_per_token(training.model, training.sequence)}}},
      {"machine", point.machine},
      {"gpu",
       {{"name", training.gpu.name},
        {"flops_per_second", training.gpu.flops_per_second},
        {"bandwidth_gbs", training.gpu.memory_bytes_per_second / 1e9},
        {"memory_bytes", training.gpu.memory_bytes}}},
      {"sequence", training.sequence},
      {"global_batch", training.global_batch},
      {"precision", precision_names[static_cast<std::size_t>(training.software.precision)]},
      {"layouts", Json::array()},
      {"search",
       {{"possible", point.search.possible}, {"fitting", point.search.fitting}, {"simulated", point.search.simulated}}},
      {"why", or_null(why_best(point.search))},
      {"notes", step_notes(point)},
      {"labels", point.labels}};
  for (const LayoutResult& result : point.search.layouts) json["layouts"].push_back(layout_json(point, result));
  for (const StepConstant& constant : step_constants())
    json["constants"][std::string(constant.name)] = training.constants.*constant.member;
  return json;
}

std::string step_json(const StepPredictions& result) {
  const std::vector<StepPrediction>& points = result.points;
  if (points.front().labels.empty()) return json_text(step_point_json(points.front()));
  Json json = {{"layouts", Json::array()}, {"sweep", Json::array()}, {"refused", Json::array()}};
  for (const auto& [labels, reason] : result.refused)
    json["refused"].push_back({{"reason", reason}, {"labels", labels}});
  for (const StepPrediction& point : points) {
    json["layouts"].push_back(layout_json(point, point.best()));
    json["sweep"].push_back(step_point_json(point));
  }
  return json_text(std::move(json));
}

Table step_csv(const std::vector<StepPrediction>& points) {
  Table table;
  for (const StepPrediction& point : points) {
    for (const LayoutResult& result : point.search.layouts) {
      Json cells = point.labels;
      cells.update(layout_figures(point, result));
      for (const auto& [part, seconds] : result.parts.named()) cells[part + "_seconds"] = seconds;
      std::vector<std::string>& row = table.rows.emplace_back();
      for (const auto& [title, value] : cells.items()) {
        if (table.rows.size() == 1) table.columns.push_back({title});
        row.push_back(cell_of(value));
      }
    }
  }
  return table;
}

}  // namespace

Report step_report(const StepPredictions& result) {
  return {.document = [&result] { return step_document(result); },
          .json = [&result] { return step_json(result); },
          .csv = [&result] { return step_csv(result.points); }};
}

}  // namespace ringside
