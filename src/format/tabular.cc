#include "format/tabular.h"

#include <fmt/core.h>

#include <algorithm>

namespace outfall {

std::string sql_text(std::string_view text) {
  std::string literal = "'";
  for (const char c : text) {
    // Their shells cut statements at a semicolon, and fill in ${...}, even inside quotes.
    if (static_cast<unsigned char>(c) < ' ' || c == ';' || c == '$' || c == '\x7f') {
      literal += fmt::format("\\{:03o}", static_cast<int>(c));
      continue;
    }
    if (c == '\\' || c == '\'') literal += '\\';
    literal += c;
  }
  return literal + '\'';
}

schema::Type column_of(const schema::Type& schema, const std::string& name) {
  const auto found = std::ranges::find(schema.children, name, &schema::Type::name);
  return found != schema.children.end() ? *found : schema::Type{.kind = schema::Kind::string, .name = name};
}

schema::Type as_text_has_it(schema::Type type) {
  using schema::Kind;
  if (type.kind == Kind::timestamp || type.kind == Kind::datetime || type.kind == Kind::binary)
    type.kind = Kind::string;
  for (schema::Type& child : type.children) child = as_text_has_it(child);
  return type;
}

}  // namespace outfall
