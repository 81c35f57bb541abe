#pragma once

#include <array>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "hardware/parts.h"

namespace ringside {

/// The files of machines/parts/, which are compiled in, and read at the first call of any function here.
const Catalogue& builtin_catalogue();

/// What the catalogue says of a GPU besides its values.
struct GpuModel {
  std::string name;
  std::string model;               // the machine's host.model
  std::vector<std::string> names;  // each is some words, all of which a log's name for it has
  std::vector<std::string> ids;
  std::vector<std::string> stands_for;
  /// Sizes such as "40GB", each with the PCI device numbers and the words of a printed name that mean it.
  std::map<std::string, std::vector<std::string>> memories;
  int sm = 0;  // 0 for AMD's
  double links = 0;
  double link_bytes_per_second = 0;
  double pcie_bytes_per_second = 0;
  bool grace = false;
  bool geforce = false;
  std::string board;
  // Built-in machines; all but the first may be empty.
  std::string usual;
  std::string alone;  // in its place, for a job with one GPU on each node
  std::vector<std::string> better;
  std::string lesser;
  std::map<std::string, std::string> usual_on;  // by network stack

  /// For a card that a dump shows with links, although the catalogue has none, that of the A100 and the H100.
  double rate_of_link() const { return link_bytes_per_second > 0 ? link_bytes_per_second : 25e9; }
};
const std::vector<GpuModel>& gpu_models();
/// For a name such as "NVIDIA H100 80GB HBM3"; null if the catalogue lacks it.
const GpuModel* gpu_named(std::string_view printed);
/// By its name in the catalogue; null if there is none.
const GpuModel* find_gpu(std::string_view name);

struct BoardModel {
  std::string inside;  // "NVSwitch"
  int most_gpus = 0;
};
const BoardModel& board_named(const std::string& name);

/// For each kind of job, the factor within which healthy sites lie on either side of a prediction: at small, middle and
/// large sizes.
using SiteSpread = std::map<std::string, std::array<double, 3>, std::less<>>;
const SiteSpread& site_spread();

}  // namespace ringside
