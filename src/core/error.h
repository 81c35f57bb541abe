#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace ringside {

/// A line of a file. Line 0 stands for the file as a whole.
struct Place {
  std::string file;
  std::int64_t line = 0;

  bool operator==(const Place&) const = default;
};

/// "FILE:LINE", or "FILE" for line 0.
std::string to_string(const Place& place);

/// Bad usage or input. The program prints the message and exits with 2.
class InputError : public std::runtime_error {
 public:
  explicit InputError(const std::string& message) : std::runtime_error(message) {}
  InputError(const Place& place, const std::string& message);

  bool has_place() const { return has_place_; }
  const Place& place() const { return place_; }

 private:
  Place place_;
  bool has_place_ = false;
};

/// Calls `work`, and gives `place` to any InputError from it that has none.
template <typename Work>
auto at_place(const Place& place, Work&& work) {
  try {
    return work();
  } catch (const InputError& error) {
    if (error.has_place()) throw;
    throw InputError(place, error.what());
  }
}

}  // namespace ringside
