#pragma once

#include <vector>

namespace ringside {

struct CableEnds {
  int first = 0;
  int second = 0;
};

/// If the cables form a grid, plain or twisted and however it is numbered, the dimension of each, numbered from 0 in
/// the order of the list. Otherwise nothing.
std::vector<int> grid_axes(int vertices, const std::vector<CableEnds>& cables);

}  // namespace ringside
