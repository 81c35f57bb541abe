#include "core/run.h"

namespace ringside {

Row make_row(Collective collective, int ranks, std::uint64_t total_bytes, double seconds) {
  Row row{.bytes = total_bytes, .total_bytes = total_bytes, .seconds = seconds};
  if (seconds > 0) {
    row.algbw_gbs = static_cast<double>(total_bytes) / seconds / 1e9;
    row.busbw_gbs = *row.algbw_gbs * bus_factor(collective, ranks);
  }
  return row;
}

}  // namespace ringside
