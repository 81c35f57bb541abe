#include "formats/yaml.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <set>
#include <sstream>
#include <utility>

#include "core/text.h"
#include "core/units.h"
#include "formats/line_reader.h"

namespace ringside {
namespace {

constexpr int deepest_yaml = 64;
constexpr std::size_t most_yaml_values = 1'000'000;
constexpr std::size_t largest_yaml_bytes = 16 << 20;

[[noreturn]] void refuse_value(const Yaml& node, std::string_view expected) {
  constexpr std::string_view kinds[] = {"empty", "", "a list", "a map"};
  const std::string found =
      node.kind == Yaml::Kind::scalar ? in_quotes(node.value) : std::string(kinds[static_cast<int>(node.kind)]);
  throw InputError(node.place,
                   text("{} is {}; expected {}", node.key.empty() ? "this" : in_quotes(node.key), found, expected));
}

class YamlExpander {
 public:
  explicit YamlExpander(std::string file) : file_(std::move(file)) {}

  Yaml expand(const YAML::Node& node, int depth) {
    Yaml result{.place = {file_, node.Mark().line + 1}};
    if (depth > deepest_yaml) throw InputError(result.place, text("nested deeper than the limit of {}", deepest_yaml));
    bytes_ += node.Scalar().size();
    if (++values_ > most_yaml_values || bytes_ > largest_yaml_bytes) {
      throw InputError(result.place,
                       "with its aliases expanded, the file is beyond the limit of a million values or 16 MiB");
    }
    if (node.IsScalar()) {
      result.kind = Yaml::Kind::scalar;
      result.value = node.Scalar();
    } else if (node.IsSequence()) {
      result.kind = Yaml::Kind::list;
      for (const YAML::Node& child : node) result.children.push_back(expand(child, depth + 1));
    } else if (node.IsMap()) {
      result.kind = Yaml::Kind::map;
      result.children = entries(node, depth + 1);
    }
    return result;
  }

 private:
  std::vector<Yaml> entries(const YAML::Node& map, int depth) {
    std::vector<Yaml> own;
    std::vector<Yaml> merged;
    std::set<std::string> keys;
    for (const auto& entry : map) {
      const Yaml key = expand(entry.first, depth);
      Yaml child = expand(entry.second, depth);
      child.key = key.scalar();
      child.place = key.place;
      if (!keys.insert(child.key).second)
        throw InputError(key.place, text("the key {} is repeated", in_quotes(child.key)));
      if (child.key != "<<") {
        own.push_back(std::move(child));
      } else {
        merged = child.kind == Yaml::Kind::list ? child.children : std::vector<Yaml>{child};
      }
    }
    for (const Yaml& base : merged) {
      for (const Yaml& child : base.map()) {
        if (keys.insert(child.key).second) own.push_back(child);
      }
    }
    return own;
  }

  std::string file_;
  std::size_t values_ = 0;
  std::size_t bytes_ = 0;
};

/// Checks the limits in a first pass, since yaml-cpp's tree takes hundreds of bytes for each value. It also stops
/// yaml-cpp 0.7 from finding empty documents without end after a stray comma.
class YamlLimits final : public YAML::EventHandler {
 public:
  void OnDocumentStart(const YAML::Mark& mark) override {
    if (std::exchange(start_, mark.pos) == mark.pos) throw YAML::ParserException(mark, "expected a key or a value");
  }
  void OnNull(const YAML::Mark& mark, YAML::anchor_t /*anchor*/) override { count(mark); }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t /*anchor*/) override { count(mark); }
  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t /*anchor*/,
                const std::string& /*value*/) override {
    count(mark);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t /*anchor*/,
                       YAML::EmitterStyle::value /*style*/) override {
    enter(mark);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t /*anchor*/,
                  YAML::EmitterStyle::value /*style*/) override {
    enter(mark);
  }
  void OnDocumentEnd() override {}
  void OnSequenceEnd() override { --depth_; }
  void OnMapEnd() override { --depth_; }

 private:
  void count(const YAML::Mark& mark) {
    if (++values_ > most_yaml_values) throw YAML::ParserException(mark, "more than the limit of a million values");
  }

  void enter(const YAML::Mark& mark) {
    count(mark);
    if (++depth_ > deepest_yaml) {
      throw YAML::ParserException(mark, text("nested deeper than the limit of {}", deepest_yaml));
    }
  }

  int depth_ = 0;
  int start_ = -1;
  std::size_t values_ = 0;
};

/// YAML forbids tabs as indentation, and yaml-cpp may read such a line at the wrong level rather than refuse it.
void refuse_tab_indentation(std::string_view source, const std::string& file) {
  std::int64_t line = 1;
  bool in_indentation = true;
  bool tab = false;
  for (const char c : source) {
    if (c == '\n') {
      ++line;
      in_indentation = true;
      tab = false;
    } else if (is_blank(c)) {
      tab = tab || c == '\t';
    } else if (std::exchange(in_indentation, false) && tab && c != '#') {
      throw InputError({file, line}, "the line is indented with a tab; YAML expects spaces");
    }
  }
}

}  // namespace

const Yaml* Yaml::find(std::string_view name) const {
  const Yaml* found = nullptr;
  for (const Yaml& child : map()) {
    if (!equal_ignoring_case(child.key, name)) continue;
    if (found != nullptr) throw InputError(child.place, text("the key {} is repeated", in_quotes(child.key)));
    found = &child;
  }
  return found;
}

const Yaml& Yaml::at(std::string_view name) const {
  if (const Yaml* child = find(name)) return *child;
  throw InputError(place, text("the key '{}' is missing", name));
}

void Yaml::expect_keys(const std::vector<std::string>& known) const {
  for (const Yaml& child : map()) {
    if (std::none_of(known.begin(), known.end(),
                     [&](const auto& name) { return equal_ignoring_case(name, child.key); })) {
      throw InputError(child.place, text("unknown key {}; {}", in_quotes(child.key), suggestion(child.key, known)));
    }
  }
}

const std::string& Yaml::scalar() const {
  if (kind != Kind::scalar) refuse_value(*this, "a single value");
  return value;
}

const std::vector<Yaml>& Yaml::list() const {
  if (kind != Kind::list) refuse_value(*this, "a list");
  return children;
}

const std::vector<Yaml>& Yaml::map() const {
  if (kind != Kind::map && kind != Kind::null) refuse_value(*this, "lines of 'key: value'");
  return children;
}

std::int64_t Yaml::integer(std::int64_t least, std::int64_t most) const {
  const std::optional<std::int64_t> result = to_integer(value);
  if (!result || *result < least || *result > most) {
    refuse_value(*this, text("a whole number from {} to {}", least, most));
  }
  return *result;
}

double Yaml::number() const {
  const std::optional<double> result = to_number(value);
  if (!result) refuse_value(*this, "a number");
  return *result;
}

bool Yaml::boolean() const {
  const std::string word = lower(value);
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word != "false" && word != "no" && word != "off") refuse_value(*this, "true or false");
  return false;
}

Yaml parse_yaml(const std::string& source, const std::string& file) {
  refuse_tab_indentation(source, file);
  try {
    std::istringstream stream(source);
    YAML::Parser parser(stream);
    YamlLimits limits;
    while (parser.HandleNextDocument(limits)) {
    }
    std::vector<YAML::Node> documents;
    for (const YAML::Node& document : YAML::LoadAll(source)) {
      if (!document.IsNull()) documents.push_back(document);
    }
    if (documents.empty()) throw InputError({file, 1}, "the file is empty; expected lines of 'key: value'");
    if (documents.size() > 1) {
      throw InputError({file, documents[1].Mark().line + 1}, "a second YAML document begins; expected only one");
    }
    return YamlExpander(file).expand(documents[0], 0);
  } catch (const YAML::Exception& error) {
    throw InputError({file, error.mark.line + 1}, text("not valid YAML: {}", error.msg));
  }
}

Yaml read_yaml(const InputFile& file) { return parse_yaml(read_text(file, largest_yaml_file_bytes), file.name); }

}  // namespace ringside
