#include "formats/training/plain_data.h"

#include <cmath>

#include "core/text.h"
#include "core/units.h"
#include "formats/input/input.h"

namespace ringside {

PlainData::Id PlainData::add(const Node& node) {
  constexpr std::size_t most_values = 20'000'000;
  if (nodes_.size() > most_values)
    throw InputError(text("it holds more than the limit of {} values", with_commas(most_values)));
  nodes_.push_back(node);
  return static_cast<Id>(nodes_.size() - 1);
}

void PlainData::append(Id list, Id item) {
  Node& node = nodes_[list];
  if (node.kind != Kind::list) throw InputError("it adds an item to something that is no list or dictionary");
  const auto link = static_cast<Id>(links_.size());
  links_.push_back({item, 0});
  (node.last == 0 ? node.first : links_[node.last].next) = link;
  node.last = link;
}

PlainData::Value PlainData::finish(Id root) {
  // PyTorch's entries share their stacks, of up to some hundred frames.
  constexpr std::size_t steps_per_link = 200;
  constexpr std::size_t least_steps = 10'000'000;
  steps_left_ = least_steps + steps_per_link * links_.size();
  return {this, root};
}

void PlainData::spend(std::size_t steps) {
  if (steps > steps_left_) throw InputError("it repeats its own parts far more than a dump does");
  steps_left_ -= steps;
}

PlainData::Value::Iterator& PlainData::Value::Iterator::operator++() {
  data_->spend(1);
  link_ = data_->links_[link_].next;
  return *this;
}

std::string_view PlainData::Value::words() const {
  data_->spend(node().words.size() / 16);
  return node().words;
}

double PlainData::Value::number(double otherwise) const {
  if (node().kind == Kind::string) return to_number(words()).value_or(otherwise);
  return node().kind == Kind::number && std::isfinite(node().number) ? node().number : otherwise;
}

std::int64_t PlainData::Value::count(std::int64_t most, std::int64_t otherwise) const {
  const double value = number(-1);
  return value >= 0 && value <= static_cast<double>(most) ? static_cast<std::int64_t>(value) : otherwise;
}

PlainData::Value PlainData::Value::operator[](std::string_view key) const {
  for (Iterator at = begin(); at != end(); ++at) {
    const bool found = (*at).node().words == key;
    if (++at == end()) break;
    if (found) return *at;
  }
  return {data_, 0};
}

std::string read_whole(Input& input) {
  constexpr std::size_t most_bytes = std::size_t{1} << 30;
  constexpr std::size_t block = 64 << 10;
  std::string bytes;
  for (std::size_t count = 1; count > 0;) {
    const std::size_t had = bytes.size();
    if (had > most_bytes) throw InputError({input.name()}, "it is larger than the limit of 1 GiB");
    bytes.resize(had + block);
    count = input.read(bytes.data() + had, block);
    bytes.resize(had + count);
  }
  bytes.append(json_padding, '\0');
  return bytes;
}

}  // namespace ringside
