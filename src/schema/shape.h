#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "schema/type.h"

namespace outfall::schema {

// What is known so far of a record or one of its fields: a type that may have gaps, and may still change.
struct Shape {
  std::optional<Kind> kind;  // Empty for the values of a list that has always been empty.
  int precision = 0;
  int scale = 0;
  std::string name;
  std::uint32_t id = 0;
  // Its kind was given, declared or agreed. Until then a long may become a double or a decimal.
  bool fixed = false;
  bool beyond_double = false;       // It has held a whole number that a double cannot.
  bool plain_name = false;          // JSON has no need to escape its name.
  std::uint32_t rank = UINT32_MAX;  // Its place in the agreed schema.
  std::size_t width = 1;            // It and all below it.
  std::vector<Shape> children;
  std::vector<std::uint32_t> by_name;  // Places in `children`, sorted.

  // The first field of that name; null if none.
  [[nodiscard]] Shape* find(std::string_view field);
  Shape& add_field(std::string_view field, std::uint32_t field_id);
  // Gives it a kind, and a list or a map the shape of its values.
  void become(Kind new_kind, int new_precision = 0, int new_scale = 0);
  // Sets all widths, and returns its own.
  std::size_t measure();

  // All that has a type, with agreed fields first. Empty if nothing has.
  [[nodiscard]] std::optional<Type> type() const;
};

// The shape of a table's records.
struct Draft {
  // Whose type is taken in, which says what is done if a field has another already.
  enum class Source {
    user,    // An Error.
    stream,  // It gets a second column.
    ledger,  // A `superseded` Error, if it was only inferred.
  };

  Draft() { root.become(Kind::structure); }
  // Adds a type's fields. Returns the shape of just those, with the ids and kinds of their columns.
  Shape take_in(const Type& type, Source source);

  Shape root;
  std::uint32_t last_id = 0;
};

}  // namespace outfall::schema
