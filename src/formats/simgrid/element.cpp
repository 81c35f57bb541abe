#include "formats/simgrid/element.h"

#include <pugixml.hpp>

#include <algorithm>

#include "core/text.h"
#include "formats/line_reader.h"

namespace ringside::simgrid {
namespace {

// Its tree takes about eight times as much memory.
constexpr std::size_t most_platform_bytes = std::size_t{64} << 20;
constexpr std::ptrdiff_t most_platform_tags = 6'000'000;
constexpr std::ptrdiff_t most_attributes = 64;
constexpr std::size_t longest_attribute = 1 << 20;

constexpr std::string_view unmodelled_elements =
    "bypassRoute bypassZoneRoute bypassASroute peer trace trace_connect include actor process";

bool lists_word(std::string_view words, std::string_view word) {
  for (std::size_t at = 0; at < words.size();) {
    const std::size_t end = std::min(words.find(' ', at), words.size());
    if (words.substr(at, end - at) == word) return true;
    at = end + 1;
  }
  return false;
}

std::string suggestion_from(std::string_view words, std::string_view word) {
  const std::vector<std::string_view> known = split_blanks(words);
  return suggestion(word, {known.begin(), known.end()});
}

}  // namespace

std::string_view Element::name() const { return pugi::xml_node(node_).name(); }

std::vector<Element> Element::children() const {
  std::vector<Element> elements;
  for (const pugi::xml_node child : pugi::xml_node(node_).children()) {
    if (child.type() == pugi::node_element) elements.emplace_back(*file_, child.internal_object());
  }
  return elements;
}

void Element::allow(std::string_view known) const {
  const pugi::xml_node node(node_);
  if (std::distance(node.attributes_begin(), node.attributes_end()) > most_attributes) {
    fail(text("<{}> has more than the limit of {} attributes", name(), most_attributes));
  }
  for (const pugi::xml_attribute attribute : node.attributes()) {
    const std::string_view key = attribute.name();
    if (node.attribute(attribute.name()) != attribute) fail(text("<{}> has two attributes {}", name(), in_quotes(key)));
    if (lists_word(known, key)) continue;
    if (!key.ends_with("_file")) {
      fail(text("unknown attribute {} of <{}>; {}", in_quotes(key), name(), suggestion_from(known, key)));
    }
    if (find(attribute.name())) {
      fail(text("{} is not supported: resources that vary with time are not modelled", in_quotes(key)));
    }
  }
}

std::optional<std::string_view> Element::find(const char* attribute) const {
  const std::string_view value = trim(pugi::xml_node(node_).attribute(attribute).value());
  if (value.empty()) return std::nullopt;
  if (value.size() > longest_attribute) fail(text("'{}' is longer than the limit of 1 MiB", attribute));
  return value;
}

std::string_view Element::get(const char* attribute, std::optional<std::string_view> fallback) const {
  if (const std::optional<std::string_view> value = find(attribute)) return *value;
  if (!fallback) fail(text("expected the attribute '{}' in <{}>", attribute, name()));
  return *fallback;
}

std::string_view Element::choose(const char* attribute, std::initializer_list<std::string_view> choices) const {
  const std::string_view value = get(attribute, *choices.begin());
  for (const std::string_view choice : choices) {
    if (equal_ignoring_case(choice, value)) return choice;
  }
  fail(text("{} {} is not supported in <{}>; expected one of: {}", attribute, in_quotes(value), name(),
            join({choices.begin(), choices.end()}, ", ")));
}

void Element::fail(const std::string& message) const {
  throw InputError(file_->place_of(pugi::xml_node(node_).offset_debug()), message);
}

void Element::refuse(std::string_view known) const {
  if (lists_word(unmodelled_elements, name())) fail(text("<{}> is not supported", name()));
  fail(text("unexpected element {}; {}", in_quotes(name()), suggestion_from(known, name())));
}

XmlFile::XmlFile(const InputFile& file)
    : path_(file.name), text_(read_text(file, most_platform_bytes)), document_(std::make_unique<pugi::xml_document>()) {
  if (trim(text_).empty()) throw InputError({path_}, "the file is empty; expected a SimGrid <platform>");
  if (std::count(text_.begin(), text_.end(), '<') > most_platform_tags) {
    throw InputError({path_}, text("the file has more than the limit of {}", counted(most_platform_tags, "tag")));
  }
  const pugi::xml_parse_result result =
      document_->load_buffer(text_.data(), text_.size(), pugi::parse_default, pugi::encoding_utf8);
  if (!result) throw InputError(place_of(result.offset), text("expected well-formed XML: {}", result.description()));
}

XmlFile::~XmlFile() = default;

Element XmlFile::root() const { return {*this, document_->document_element().internal_object()}; }

Place XmlFile::place_of(std::ptrdiff_t offset) const {
  const auto end = text_.begin() + std::clamp<std::ptrdiff_t>(offset, 0, std::ssize(text_) - 1);
  return {path_, 1 + std::count(text_.begin(), end, '\n')};
}

}  // namespace ringside::simgrid
