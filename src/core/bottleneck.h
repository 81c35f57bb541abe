#pragma once

#include <cstdint>
#include <string>

namespace ringside {

/// What takes most of a predicted call's time.
struct Bottleneck {
  enum class Kind : std::uint8_t {
    unknown,  // nothing is sent, or the row was read from a file
    nics,
    links,     // any but the NICs
    channels,  // the rate at which a GPU's channels copy
    latency,
    launch,     // the host's time to launch a GPU's kernel
    processor,  // software overhead, adding, or a slow host
  };

  Kind kind = Kind::unknown;
  std::string words;  // for people: "NICs, busy 97% of the time"
};

}  // namespace ringside
