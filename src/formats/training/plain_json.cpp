#include <algorithm>

#include "formats/input/input.h"
#include "formats/training/json_events.h"
#include "formats/training/plain_data.h"

namespace ringside {
namespace {

class PlainDataBuilder {
 public:
  explicit PlainDataBuilder(PlainData& data) : data_(data) {}

  void open(bool /*is_object*/) { open_.push_back(place(data_.add_list())); }
  void close() { open_.pop_back(); }
  void key(std::string_view words) { string(words); }
  void string(std::string_view words) { place(data_.add_string(words)); }
  /// A string of digits reads as a number.
  void number(std::string_view digits) { string(digits); }

  PlainData::Id root() const { return root_; }

 private:
  PlainData::Id place(PlainData::Id id) {
    if (open_.empty()) {
      root_ = id;
    } else {
      data_.append(open_.back(), id);
    }
    return id;
  }

  PlainData& data_;
  std::vector<PlainData::Id> open_;
  PlainData::Id root_ = 0;
};

}  // namespace

void for_each_json_object(Input& input, const std::function<void(PlainData::Value)>& take) {
  std::string json = read_whole(input);
  for (std::size_t at = json.find('{'); at != std::string::npos; at = json.find('{', at)) {
    PlainData data;
    PlainDataBuilder builder(data);
    rapidjson::InsituStringStream stream(json.data() + at);
    const rapidjson::ParseResult result = parse_json_events(stream, builder);
    if (result.IsError()) {
      const std::size_t stop = at + result.Offset();
      const Place place{input.name(), 1 + std::count(json.data(), json.data() + stop, '\n')};
      if (stop + longest_json_literal + json_padding >= json.size()) throw CutOff(place, json_trouble(result));
      throw InputError(place, json_trouble(result));
    }
    at += stream.Tell();
    take(data.finish(builder.root()));
  }
}

}  // namespace ringside
