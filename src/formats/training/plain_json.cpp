#include <algorithm>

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

PlainData::Value parse_plain_json(std::string& json, std::size_t& at, const Place& line, PlainData& data) {
  PlainDataBuilder builder(data);
  rapidjson::InsituStringStream stream(json.data() + at);
  if (const rapidjson::ParseResult result = parse_json_events(stream, builder); result.IsError()) {
    const std::string_view parsed = std::string_view(json).substr(at, result.Offset());
    throw InputError({line.file, line.line + std::count(parsed.begin(), parsed.end(), '\n')}, json_trouble(result));
  }
  at += stream.Tell();
  return data.finish(builder.root());
}

}  // namespace ringside
