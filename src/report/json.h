#pragma once

// A heavy header: include it only in the files that write JSON.
#include <nlohmann/json.hpp>

#include <optional>
#include <string>
#include <vector>

#include "core/finding.h"
#include "core/verdict.h"

namespace ringside {

using Json = nlohmann::ordered_json;

template <typename Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json(nullptr);
}

inline Json or_null(const std::string& words) { return words.empty() ? Json(nullptr) : Json(words); }

Json findings_json(const std::vector<Finding>& findings);
Json blamed_json(const Blamed& blamed);

/// The text of a command's JSON: the schema's version, then the keys of `object`.
std::string json_text(Json object);

/// A value as the text of a CSV cell; empty for null.
std::string cell_of(const Json& value);

}  // namespace ringside
