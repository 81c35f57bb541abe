#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/input/input.h"
#include "records/timeline.h"

namespace ringside {

enum class TrainingFormat : std::uint8_t { pickled_dump, json_dump, kineto, ras_text, ras_json, inspector };

/// By the first bytes, which stay unread. Nothing for any other file.
std::optional<TrainingFormat> training_format_of(Input& input);
/// Throws an InputError for a damaged file, except that a dump notes its damage: the culprit's often is.
Timeline read_training_file(Input& input, TrainingFormat format);

RankDump read_flight_recorder(Input& input, bool pickled);
/// For a file that is named like a dump, and can't be read. Throws an InputError if its name holds no rank.
RankDump damaged_dump(const std::string& file, std::string damage);
RankTrace read_kineto_trace(Input& input);
std::vector<RasReport> read_ras_text(Input& input);
/// Reports may have been appended to one file.
std::vector<RasReport> read_ras_json(Input& input);
InspectorLog read_inspector_log(Input& input);

/// The number after the last "rank" in the file's name, as in "rank-3.json"; nothing if there is none.
std::optional<int> rank_named_in(std::string_view path);
/// From "[0, 1]". Empty if the list is abridged with "...".
RankList rank_list_in(std::string_view words);

}  // namespace ringside
