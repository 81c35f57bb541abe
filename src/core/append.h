#pragma once

namespace ringside {

/// push_back for hot loops. Given a struct that was just put together, push_back writes it to the stack field by
/// field and reads it back whole, which stalls the processor. This writes the fields straight to their place.
template <typename Vector>
[[gnu::always_inline]] inline void append(Vector& items, typename Vector::value_type item) {
  items.emplace_back() = item;
}

}  // namespace ringside
