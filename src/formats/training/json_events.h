#pragma once

// RapidJSON's streaming parser, which calls a handler for each value. A heavy header.

#ifdef __SSE2__
#define RAPIDJSON_SSE2
#endif
#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include <string>
#include <string_view>

#include "core/text.h"

namespace ringside {

constexpr int most_json_depth = 64;

/// Hands the values of the JSON at `stream` to `handler`, and leaves `stream` after them. The text is changed in place,
/// and must end in `json_padding` NULs. The handler has open(is_object), close(), key(), string() and number(), each
/// with the text as it stands; true and false come as numbers, and null as an empty one.
template <typename Handler>
rapidjson::ParseResult parse_json_events(rapidjson::InsituStringStream& stream, Handler& handler) {
  // NOLINTBEGIN(readability-identifier-naming): RapidJSON's names
  struct Adapter : rapidjson::BaseReaderHandler<> {
    explicit Adapter(Handler& receiver) : to(receiver) {}
    bool Null() { return RawNumber("", 0, false); }
    bool Bool(bool value) { return RawNumber(value ? "1" : "0", 1, false); }
    bool RawNumber(const char* first, rapidjson::SizeType size, bool /*copy*/) {
      to.number({first, size});
      return true;
    }
    bool String(const char* first, rapidjson::SizeType size, bool /*copy*/) {
      to.string({first, size});
      return true;
    }
    bool Key(const char* first, rapidjson::SizeType size, bool /*copy*/) {
      to.key({first, size});
      return true;
    }
    bool open(bool is_object) {
      to.open(is_object);
      return ++depth <= most_json_depth;
    }
    bool StartObject() { return open(true); }
    bool StartArray() { return open(false); }
    bool EndArray(rapidjson::SizeType /*items*/) {
      to.close();
      return --depth >= 0;
    }
    bool EndObject(rapidjson::SizeType items) { return EndArray(items); }

    Handler& to;
    int depth = 0;
  };
  // NOLINTEND(readability-identifier-naming)
  Adapter adapter(handler);
  using namespace rapidjson;
  return Reader()
      .Parse<kParseInsituFlag | kParseNumbersAsStringsFlag | kParseStopWhenDoneFlag | kParseTrailingCommasFlag |
             kParseNanAndInfFlag>(stream, adapter);
}

inline std::string json_trouble(const rapidjson::ParseResult& result) {
  if (result.Code() == rapidjson::kParseErrorTermination)
    return text("the JSON nests deeper than the limit of {}", most_json_depth);
  std::string reason = lower(rapidjson::GetParseError_En(result.Code()));
  reason.pop_back();
  return "the JSON is damaged or cut short: " + reason;
}

}  // namespace ringside
