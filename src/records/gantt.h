#pragma once

#include <string>
#include <vector>

namespace ringside {

/// What simulated ranks did when, to be drawn.
struct Gantt {
  struct Bar {
    int process = 0;
    std::string lane;
    std::string name;
    double begin_seconds = 0;
    double end_seconds = 0;
  };
  std::vector<std::string> processes;
  std::vector<Bar> bars;
};

}  // namespace ringside
