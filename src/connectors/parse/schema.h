#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "outfall/tuple.h"
#include "schema/type.h"

namespace outfall::parse {

// The type that `schema` gives one field. Safe on any thread.
class FieldType {
 public:
  explicit FieldType(schema::Type field);
  ~FieldType();

  [[nodiscard]] const schema::Type& type() const { return type_; }
  // Whether `conform` needs numbers with their own digits, as JSON text, and not as doubles.
  [[nodiscard]] bool needs_digits() const;

  // Each throws a Failure that names the field, for a value that does not fit. A decimal, a list, a map and a
  // struct become JSON, and times stay text.
  // A column's text as its type. Only a string or binary can be empty, and any other is then null.
  [[nodiscard]] Value convert(std::string_view text, Block& arena) const;
  // A value that came with a type of its own. A whole number may be an integer or a real.
  [[nodiscard]] Value conform(const Value& value, Block& arena) const;

 private:
  struct Nested;

  [[nodiscard]] std::optional<Value> from_text(std::string_view text, Block& arena) const;
  [[nodiscard]] std::optional<Value> from_value(const Value& value, Block& arena) const;
  [[noreturn]] void refuse(std::string_view shown) const;

  schema::Type type_;
  std::unique_ptr<Nested> nested_;
};

// The start of a text, in quotes, for a reason.
[[nodiscard]] std::string excerpt(std::string_view text);

// Empty unless it is one valid JSON value. The result is on one line, and may be in the arena.
[[nodiscard]] std::optional<std::string_view> as_json(std::string_view text, Block& arena);

}  // namespace outfall::parse
