#include "format/avro/schema.h"

#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/text.h"
#include "outfall/error.h"
#include "outfall/tuple.h"

namespace outfall::avro {
namespace {

namespace dom = simdjson::dom;
using Logical = Node::Logical;

constexpr std::array<std::string_view, 8> primitives{"null",  "boolean", "int",   "long",
                                                     "float", "double",  "bytes", "string"};
constexpr std::size_t longest_name = 1000;
constexpr std::int64_t most_decimal_digits = 1000;

std::optional<std::string_view> find_text(dom::element object, std::string_view key) {
  std::string_view text;
  return object[key].get(text) == simdjson::SUCCESS ? std::optional(text) : std::nullopt;
}

// A schema from a topology file has only text.
std::optional<std::int64_t> find_number(dom::element object, std::string_view key) {
  std::int64_t number = 0;
  if (object[key].get(number) == simdjson::SUCCESS) return number;
  return parse_integer(find_text(object, key).value_or(""));
}

template <class T>
T need(simdjson::simdjson_result<dom::element> element, std::string_view whose, std::string_view what) {
  T value;
  if (element.get(value) != simdjson::SUCCESS) throw Failure(fmt::format("{} needs {}", whose, what));
  return value;
}

std::string_view checked_name(std::string_view name) {
  if (name.size() > longest_name)
    throw Failure(fmt::format("a name has more than {} characters", longest_name));
  return name;
}

void add_name(Node& node, std::string_view name) {
  Buffer label;
  Value(checked_name(name)).append_json(label);
  node.names.emplace_back(name);
  node.labels.emplace_back(label.view());
}

// As the specification asks, one that is unknown or does not suit its type is ignored.
void read_logical_type(dom::element object, Node& node) {
  std::string_view name = find_text(object, "logicalType").value_or("");
  if (name == "decimal" && (node.kind == Node::Kind::bytes || node.kind == Node::Kind::fixed)) {
    node.precision = find_number(object, "precision").value_or(0);
    node.scale = find_number(object, "scale").value_or(0);
    if (node.precision > 0 && node.precision <= most_decimal_digits && node.scale >= 0 &&
        node.scale <= node.precision)
      node.logical = Logical::decimal;
  } else if (name == "date" && node.kind == Node::Kind::int32) {
    node.logical = Logical::date;
  } else if (node.kind == Node::Kind::int64) {
    constexpr std::string_view local = "local-";
    const bool is_local = name.starts_with(local);
    if (is_local) name.remove_prefix(local.size());
    node.per_second = name == "timestamp-millis" ? 1000 : name == "timestamp-micros" ? 1'000'000 : 0;
    if (node.per_second != 0) node.logical = is_local ? Logical::local_timestamp : Logical::timestamp;
  }
}

}  // namespace

class SchemaParser {
 public:
  explicit SchemaParser(Schemas& schemas) : schemas_(schemas) {}

  // `space` is the namespace around it.
  const Node& parse(dom::element element, std::string_view space) {
    if (element.is_null()) return add(Node::Kind::null);  // As YAML reads the word.
    if (element.is_string()) return refer(element.get_string().value_unsafe(), space);
    if (element.is_array()) return choice(element.get_array().value_unsafe(), space);
    const auto type =
        need<dom::element>(element["type"], "a type", "to be a name, a list, or an object with 'type'");
    const std::string_view name = find_text(element, "type").value_or("");
    if (name == "record" || name == "error") return record(element, space);
    if (name == "enum") return enumeration(element, space);
    if (name == "fixed") return fixed(element, space);
    if (name == "array")
      return holder(Node::Kind::array, need<dom::element>(element["items"], "an array", "'items'"), space);
    if (name == "map")
      return holder(Node::Kind::map, need<dom::element>(element["values"], "a map", "'values'"), space);
    Node* node = primitive(name);
    if (node == nullptr) return parse(type, space);
    read_logical_type(element, *node);
    return *node;
  }

 private:
  Node& add(Node::Kind kind) { return schemas_.nodes_.emplace_back(Node{.kind = kind}); }

  Node* primitive(std::string_view name) {
    const auto* found = std::ranges::find(primitives, name);
    return found == primitives.end() ? nullptr : &add(static_cast<Node::Kind>(found - primitives.begin()));
  }

  static std::string qualify(std::string_view name, std::string_view space) {
    const bool is_full = space.empty() || name.find('.') != std::string_view::npos;
    return std::string(checked_name(is_full ? name : fmt::format("{}.{}", space, name)));
  }

  const Node& refer(std::string_view name, std::string_view space) {
    if (const Node* node = primitive(name)) return *node;
    auto found = schemas_.named_.find(qualify(name, space));
    if (found == schemas_.named_.end()) found = schemas_.named_.find(name);
    if (found == schemas_.named_.end()) throw Failure(fmt::format("it has the unknown type '{}'", name));
    return *found->second;
  }

  Node& define(Node::Kind kind, dom::element object, std::string_view space) {
    Node& node = add(kind);
    node.full_name = qualify(need<std::string_view>(object["name"], "a record, enum or fixed", "a 'name'"),
                             find_text(object, "namespace").value_or(space));
    schemas_.named_[node.full_name] = &node;
    return node;
  }

  const Node& record(dom::element object, std::string_view space) {
    Node& node = define(Node::Kind::record, object, space);
    const std::size_t dot = node.full_name.rfind('.');
    const std::string own_space = node.full_name.substr(0, dot == std::string::npos ? 0 : dot);
    std::set<std::string_view> seen;
    for (const dom::element field : need<dom::array>(object["fields"], "a record", "a list of 'fields'")) {
      const auto name = need<std::string_view>(field["name"], "a field", "a 'name'");
      if (!seen.insert(name).second) throw Failure(fmt::format("it has the field '{}' twice", name));
      add_name(node, name);
      node.children.push_back(&parse(need<dom::element>(field["type"], "a field", "a 'type'"), own_space));
    }
    return node;
  }

  const Node& enumeration(dom::element object, std::string_view space) {
    Node& node = define(Node::Kind::enumeration, object, space);
    for (dom::element symbol : need<dom::array>(object["symbols"], "an enum", "a list of 'symbols'")) {
      if (!symbol.is_string()) throw Failure("an enum's symbols must be strings");
      add_name(node, symbol.get_string().value_unsafe());
    }
    return node;
  }

  const Node& fixed(dom::element object, std::string_view space) {
    Node& node = define(Node::Kind::fixed, object, space);
    node.size = find_number(object, "size").value_or(-1);
    if (node.size < 0) throw Failure("a fixed needs a 'size'");
    read_logical_type(object, node);
    return node;
  }

  const Node& holder(Node::Kind kind, dom::element values, std::string_view space) {
    Node& node = add(kind);
    node.children.push_back(&parse(values, space));
    return node;
  }

  const Node& choice(dom::array branches, std::string_view space) {
    Node& node = add(Node::Kind::choice);
    for (const dom::element branch : branches) {
      node.children.push_back(&parse(branch, space));
      if (node.children.back()->kind == Node::Kind::choice) throw Failure("a union cannot hold a union");
    }
    return node;
  }

  Schemas& schemas_;
};

const Node& Schemas::parse(std::string_view json) {
  if (json.size() > longest_schema) throw Failure("it is longer than " + show_size(longest_schema));
  dom::parser parser;
  dom::element root;
  const simdjson::error_code error = parser.parse(json.data(), json.size()).get(root);
  if (error != simdjson::SUCCESS)
    throw Failure(error == simdjson::DEPTH_ERROR ? "it is nested too deeply" : "it is not valid JSON");
  return SchemaParser(*this).parse(root, "");
}

}  // namespace outfall::avro
