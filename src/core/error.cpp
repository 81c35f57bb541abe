#include "core/error.h"

namespace ringside {

std::string to_string(const Place& place) {
  return place.line == 0 ? place.file : place.file + ":" + std::to_string(place.line);
}

InputError::InputError(const Place& place, const std::string& message)
    : std::runtime_error(to_string(place) + ": " + message), place_(place), has_place_(true) {}

}  // namespace ringside
