#pragma once

#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"
#include "formats/input/input_file.h"

namespace pugi {
class xml_document;
struct xml_node_struct;
}  // namespace pugi

namespace ringside::simgrid {

class XmlFile;

/// An XML element, whose errors give its line. Its file must outlive it.
class Element {
 public:
  Element(const XmlFile& file, pugi::xml_node_struct* node) : file_(&file), node_(node) {}

  std::string_view name() const;
  std::vector<Element> children() const;

  /// Refuses repeated attributes, and any but those in the blank-separated `known`.
  void allow(std::string_view known) const;
  /// An empty attribute counts as absent.
  std::optional<std::string_view> find(const char* attribute) const;
  /// Without a `fallback`, the attribute is required.
  std::string_view get(const char* attribute, std::optional<std::string_view> fallback = {}) const;
  /// Which of `choices` the attribute is, in any letter case; the first if it is absent.
  std::string_view choose(const char* attribute, std::initializer_list<std::string_view> choices) const;

  /// The attribute as `parse` reads it.
  template <typename Parse>
  auto get_as(Parse parse, const char* attribute, std::optional<std::string_view> fallback = {}) const {
    const std::string_view value = get(attribute, fallback);
    try {
      return parse(value);
    } catch (const InputError& error) {
      fail(std::string(attribute) + " of <" + std::string(name()) + ">: " + error.what());
    }
  }

  /// Calls `work`, and gives this element's line to any InputError from it that has none.
  template <typename Work>
  auto blame(Work&& work) const {
    try {
      return work();
    } catch (const InputError& error) {
      if (error.has_place()) throw;
      fail(error.what());
    }
  }

  [[noreturn]] void fail(const std::string& message) const;
  /// Refuses this element where only the blank-separated `known` ones may stand.
  [[noreturn]] void refuse(std::string_view known) const;

 private:
  const XmlFile* file_;
  pugi::xml_node_struct* node_;
};

/// Entities are never fetched or expanded, beyond XML's own.
class XmlFile {
 public:
  explicit XmlFile(const InputFile& file);
  XmlFile(const XmlFile&) = delete;
  XmlFile& operator=(const XmlFile&) = delete;
  ~XmlFile();

  Element root() const;
  Place place_of(std::ptrdiff_t offset) const;

 private:
  std::string path_;
  std::string text_;
  std::unique_ptr<pugi::xml_document> document_;
};

}  // namespace ringside::simgrid
