#pragma once

#include <cstdint>
#include <functional>
#include <iterator>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"

namespace ringside {

/// Numbers, strings, lists and dictionaries, as a pickle or a JSON document holds them. Its strings point into the
/// bytes that it was read from.
class PlainData {
 public:
  enum class Kind : std::uint8_t { none, number, string, list };  // a dictionary is a list of keys and values in turn
  using Id = std::uint32_t;
  class Value;

  Id add_none() { return add({}); }
  Id add_number(double number) { return add({.number = number, .kind = Kind::number}); }
  Id add_string(std::string_view words) { return add({.words = words, .kind = Kind::string}); }
  Id add_list() { return add({.kind = Kind::list}); }
  /// Throws an InputError if `list` is none.
  void append(Id list, Id item);

  /// Lets the values be read. A pickle may hold one list in many places, so reading throws an InputError once it has
  /// taken far more steps than there are values.
  Value finish(Id root);

 private:
  struct Node {
    std::string_view words;
    double number = 0;
    Id first = 0;  // in links_, where 0 is the end
    Id last = 0;
    Kind kind = Kind::none;
  };
  struct Link {
    Id item = 0;
    Id next = 0;
  };

  Id add(const Node& node);
  void spend(std::size_t steps);

  std::vector<Node> nodes_{1};  // the first stands for what is absent
  std::vector<Link> links_{1};
  std::size_t steps_left_ = 0;
};

/// What is absent, or of another kind than is asked for, reads as empty.
class PlainData::Value {
 public:
  class Iterator {
   public:
    Iterator(PlainData* data, Id link) : data_(data), link_(link) {}
    Value operator*() const { return {data_, data_->links_[link_].item}; }
    Iterator& operator++();
    bool operator==(std::default_sentinel_t /*end*/) const { return link_ == 0; }

   private:
    PlainData* data_;
    Id link_;
  };

  Value(PlainData* data, Id id) : data_(data), id_(id) {}

  bool is_list() const { return node().kind == Kind::list; }
  std::string_view words() const;
  /// Also of a string of digits, and of true and false.
  double number(double otherwise = 0) const;
  /// Likewise, if it is whole and from 0 to `most`.
  std::int64_t count(std::int64_t most, std::int64_t otherwise = 0) const;

  Iterator begin() const { return {data_, node().first}; }
  static std::default_sentinel_t end() { return {}; }
  Value front() const { return *begin(); }
  Value back() const { return *Iterator(data_, node().last); }

  Value operator[](std::string_view key) const;
  /// Calls `take` with each key and value of a dictionary.
  template <typename Take>
  void for_each_pair(Take take) const {
    for (Iterator at = begin(); at != end(); ++at) {
      const std::string_view key = (*at).words();
      if (++at == end()) return;
      take(key, *at);
    }
  }

 private:
  const Node& node() const { return data_->nodes_[id_]; }

  PlainData* data_;
  Id id_;
};

/// Runs a pickle's opcodes for plain data, and throws an InputError for any that names or calls code.
PlainData::Value parse_pickle(std::string_view bytes, PlainData& data);

class Input;

/// Calls `take` with each of the JSON objects that follow each other in a file. Throws CutOff if the last lacks its
/// end, and an InputError for other damage.
void for_each_json_object(Input& input, const std::function<void(PlainData::Value)>& take);

/// With NULs after the end, which the JSON parser's wide reads need. Throws an InputError above 1 GiB.
std::string read_whole(Input& input);
constexpr std::size_t json_padding = 32;
/// JSON that is cut inside a literal, as in "tru", stops the parser up to this many bytes before its end.
constexpr std::size_t longest_json_literal = 8;

}  // namespace ringside
