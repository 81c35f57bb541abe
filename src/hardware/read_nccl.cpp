#include "hardware/read_nccl.h"

#include <algorithm>

#include "core/text.h"
#include "core/units.h"
#include "hardware/nccl_lists.h"

namespace ringside {
namespace {

std::optional<PathType> read_path_level(const Section& keys, std::string_view key) {
  if (!keys.has(key)) return std::nullopt;
  if (const std::optional<PathType> level = find_path_level(keys.word(key))) return level;
  keys.refuse(key, text("{} is no level; expected LOC, NVL, PIX, PXB, PHB or SYS", in_quotes(keys.word(key))));
}

std::string read_nccl_list(const Section& keys, std::string_view key, const std::vector<std::string>& choices) {
  std::string value = keys.word(key);
  if (const std::string unknown = unknown_choice_in(value, choices); !unknown.empty())
    keys.refuse(key, text("unknown name {}; {}", in_quotes(unknown), suggestion(unknown, choices)));
  return value;
}

void read_nccl_variables(const Section& keys, NcclLibrary& library) {
  library.algo = read_nccl_list(keys, "algo", nccl_algorithm_words());
  library.network_algo = read_nccl_list(keys, "network_algo", nccl_algorithm_words());
  library.proto = read_nccl_list(keys, "proto", nccl_protocol_words());
  library.network_proto = read_nccl_list(keys, "network_proto", nccl_protocol_words());
  library.p2p_level = keys.flag("p2p_disable") ? PathType::loc : read_path_level(keys, "p2p_level");
  library.gdr_level = read_path_level(keys, "net_gdr_level");
  library.shm = !keys.flag("shm_disable");
  library.pxn = library.pxn && !keys.flag("pxn_disable");
  library.nvls = library.nvls && keys.count("nvls_enable", 1) > 0;
  library.cross_nic = keys.count("cross_nic", library.cross_nic);
  library.pat_enable = keys.count("pat_enable", library.pat_enable);
  library.min_channels = keys.count("min_nchannels", 0);
  library.max_channels = keys.count("max_nchannels", 0);
}

}  // namespace

std::optional<PathType> find_path_level(std::string_view word) {
  using enum PathType;
  const std::optional<std::int64_t> number = to_integer(word);
  if (!(number >= 0)) return find_path_type(word);
  return std::array{loc, pix, pxb, phb, sys}.at(std::min<std::int64_t>(*number, 4));
}

NcclLibrary read_nccl(const Section& keys) {
  NcclLibrary library;
  if (keys.has("generation")) {
    library.generation = at_place(keys.place("generation"), [&] { return parse_generation(keys.word("generation")); });
  }
  library.compute_capability = keys.count("sm", 0);
  if (keys.has("version")) {
    library.version = parse_nccl_version(keys.word("version")).value_or(0);
    if (library.version == 0)
      keys.refuse("version", text("{} is no version such as 2.27.7", in_quotes(keys.word("version"))));
  }
  for (const NcclKey& key : nccl_keys(library)) {
    if (key.flag != nullptr) *key.flag = keys.flag(key.name, *key.flag);
    if (key.number != nullptr) *key.number = keys.value(key.name).value_or(*key.number);
  }
  read_nccl_variables(keys, library);
  return library;
}

}  // namespace ringside
