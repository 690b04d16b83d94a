#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "outfall/options.h"

namespace outfall::schema {

inline constexpr int most_digits = 38;  // Of a decimal.
inline constexpr int deepest_type = 32;

enum class Kind : std::uint8_t {
  boolean,
  int32,
  int64,
  float32,
  float64,
  string,
  binary,
  json,
  decimal,
  date,
  timestamp,  // An instant.
  datetime,   // A wall-clock time, with no zone.
  list,
  map,  // Its keys are strings.
  structure,
};

// A type, or a field of a struct. Any value may be null. A schema is a struct.
struct Type {
  Kind kind = Kind::structure;
  int precision = 0;  // These two are a decimal's.
  int scale = 0;
  std::string name;            // Of a field.
  std::vector<Type> children;  // A struct's fields, or the one type of a list's or a map's values.
  std::uint32_t id = 0;        // Of a field: what rows call it. It is not part of the text.

  bool operator==(const Type&) const = default;
};

// From "struct<id:long,tags:list<string>>", in any letter case, also with Hive's names. A Failure says what
// is wrong with it.
[[nodiscard]] Type parse_type(std::string_view text);
[[nodiscard]] std::string to_text(const Type& type);
// With Hive's names for the types, that name for a datetime, and each field's name in backquotes.
[[nodiscard]] std::string to_sql(const Type& type, std::string_view datetime);
// In backquotes, with those inside it doubled.
[[nodiscard]] std::string backquoted(std::string_view name);

// A user's schema: a map of fields, whose types are text, maps or lists of one; or "id:long,name:string".
[[nodiscard]] Type schema_in(const Setting& setting);

}  // namespace outfall::schema
