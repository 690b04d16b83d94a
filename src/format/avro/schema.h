#pragma once

#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "schema/type.h"

// Avro's schemas. Avro C is of no use here, as it drops logical types.
namespace outfall::avro {

inline constexpr std::size_t longest_schema = 8 << 20;

struct Node {
  // Avro's primitive types come first, in the order of their names in schema.cc.
  enum class Kind : std::uint8_t {
    null,
    boolean,
    int32,
    int64,
    float32,
    float64,
    bytes,
    string,
    record,
    enumeration,
    array,
    map,
    choice,  // A union.
    fixed,
  };
  enum class Logical : std::uint8_t { none, decimal, date, timestamp, local_timestamp };

  Kind kind = Kind::null;
  Logical logical = Logical::none;
  std::string full_name;
  // A record's fields, a union's branches, or the one type of an array's or a map's values.
  std::vector<const Node*> children;
  std::vector<std::string> names;   // A record's fields, or an enum's symbols.
  std::vector<std::string> labels;  // Each of those as a JSON string.
  std::int64_t size = 0;            // Of a fixed.
  std::int64_t precision = 0;
  std::int64_t scale = 0;
  std::int64_t per_second = 0;  // Of a timestamp.
};

// Holds schemas that may refer to each other's named types.
class Schemas {
 public:
  // The result lasts as long as this does. A Failure says what is wrong with the text.
  const Node& parse(std::string_view json);

 private:
  friend class SchemaParser;

  std::deque<Node> nodes_;
  std::map<std::string, const Node*, std::less<>> named_;
};

// The type of a node's values as JSON. What has no counterpart, such as most unions and recursion, is `json`.
[[nodiscard]] schema::Type type_of(const Node& node);

// The schema of files with these columns, in which any value may be null.
[[nodiscard]] std::string schema_text(const schema::Type& columns);

}  // namespace outfall::avro
