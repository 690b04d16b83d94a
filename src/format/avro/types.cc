#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "format/avro/schema.h"

namespace outfall::avro {
namespace {

using schema::Kind;
using schema::Type;

// A type that is used many times is spelt out each time, so a short schema can stand for any size.
constexpr std::size_t most_types = 50'000;

class TypeFinder {
 public:
  Type find(const Node& node) {
    if (++count_ > most_types || std::ssize(path_) >= schema::deepest_type ||
        std::ranges::count(path_, &node) > 0)
      return {Kind::json};
    switch (node.logical) {
      case Node::Logical::decimal:
        if (node.precision > schema::most_digits) return {Kind::string};
        return {Kind::decimal, static_cast<int>(node.precision), static_cast<int>(node.scale)};
      case Node::Logical::date:
        return {Kind::date};
      case Node::Logical::timestamp:
        return {Kind::timestamp};
      case Node::Logical::local_timestamp:
        return {Kind::datetime};
      default:
        return plain(node);
    }
  }

 private:
  Type plain(const Node& node) {
    using enum Node::Kind;
    switch (node.kind) {
      case boolean:
        return {Kind::boolean};
      case int32:
        return {Kind::int32};
      case int64:
        return {Kind::int64};
      case float32:
        return {Kind::float32};
      case float64:
        return {Kind::float64};
      case bytes:
      case fixed:
        return {Kind::binary};
      case record:
        return node.children.empty() ? Type{Kind::json} : nested(Kind::structure, node);
      case array:
        return nested(Kind::list, node);
      case map:
        return nested(Kind::map, node);
      case choice: {
        std::vector<const Node*> branches = node.children;
        std::erase_if(branches, [](const Node* branch) { return branch->kind == null; });
        return branches.size() == 1 ? find(*branches[0]) : Type{Kind::json};
      }
      default:
        return {Kind::string};
    }
  }

  Type nested(Kind kind, const Node& node) {
    Type type{kind};
    path_.push_back(&node);
    for (std::size_t i = 0; i < node.children.size(); ++i) {
      type.children.push_back(find(*node.children[i]));
      if (kind == Kind::structure) type.children.back().name = node.names[i];
    }
    path_.pop_back();
    return type;
  }

  std::size_t count_ = 0;
  std::vector<const Node*> path_;
};

std::string logical(std::string_view type, std::string_view name, std::string_view more = {}) {
  return fmt::format(R"({{"type":"{}","logicalType":"{}"{}}})", type, name, more);
}

std::string nullable(const Type& type, const std::string& record_name);

// A record is named after its place, so that it keeps its name in a wider schema.
std::string text_of(const Type& type, const std::string& record_name) {
  switch (type.kind) {
    case Kind::binary:
      return R"("bytes")";
    case Kind::json:
      return R"("string")";
    case Kind::decimal:
      return logical("bytes", "decimal",
                     fmt::format(R"(,"precision":{},"scale":{})", type.precision, type.scale));
    case Kind::date:
      return logical("int", "date");
    case Kind::timestamp:
      return logical("long", "timestamp-micros");
    case Kind::datetime:
      return logical("long", "local-timestamp-micros");
    case Kind::list:
      return fmt::format(R"({{"type":"array","items":{}}})", nullable(type.children[0], record_name));
    case Kind::map:
      return fmt::format(R"({{"type":"map","values":{}}})", nullable(type.children[0], record_name));
    case Kind::structure: {
      std::vector<std::string> fields;
      fields.reserve(type.children.size());
      for (const Type& field : type.children) {
        fields.push_back(fmt::format(R"({{"name":"{}","type":{},"default":null}})", field.name,
                                     nullable(field, fmt::format("{}.{}_record", record_name, field.name))));
      }
      return fmt::format(R"({{"type":"record","name":"{}","fields":[{}]}})", record_name, join(fields, ","));
    }
    default:
      return '"' + schema::to_text(type) + '"';
  }
}

std::string nullable(const Type& type, const std::string& record_name) {
  return fmt::format(R"(["null",{}])", text_of(type, record_name));
}

}  // namespace

Type type_of(const Node& node) { return TypeFinder().find(node); }

std::string schema_text(const Type& columns) { return text_of(columns, "outfall.Row"); }

}  // namespace outfall::avro
