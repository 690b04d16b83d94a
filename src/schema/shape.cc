#include "schema/shape.h"

#include <algorithm>

#include "base/fail.h"

namespace outfall::schema {
namespace {

using Source = Draft::Source;

// Shorter names first, which settles most comparisons.
bool precedes(std::string_view a, std::string_view b) {
  return a.size() != b.size() ? a.size() < b.size() : a < b;
}

// Whether a column can serve a field of that type. The fields of structs are matched one by one.
bool serves(const Shape& column, const Type& type, Source source) {
  if (!column.kind) return true;
  if (column.kind == Kind::int64 && !column.fixed) {
    if (type.kind == Kind::float64) return !column.beyond_double;
    if (type.kind == Kind::decimal) return type.precision == most_digits && type.scale == 0;
  }
  const bool lenient = source == Source::stream;
  if (lenient && ((column.kind == Kind::int64 && type.kind == Kind::int32) ||
                  (column.kind == Kind::float64 && type.kind == Kind::float32)))
    return true;
  if (column.kind != type.kind) return false;
  if (type.kind == Kind::decimal)
    return lenient ? type.scale <= column.scale
                   : type.precision == column.precision && type.scale == column.scale;
  return (type.kind != Kind::list && type.kind != Kind::map) ||
         serves(column.children[0], type.children[0], source);
}

class Intake {
 public:
  Intake(Draft& draft, Source source) : draft_(draft), source_(source) {}

  void take(const Type& type, Shape& column, Shape& view) {
    if (!std::exchange(column.fixed, true)) {
      // Sources turn their ints into longs as they grow, which no reader lets a column do.
      const bool grows = source_ == Source::stream && type.kind == Kind::int32;
      column.become(grows ? Kind::int64 : type.kind, type.precision, type.scale);
    }
    view.become(*column.kind, column.precision, column.scale);
    view.fixed = true;
    if (type.kind == Kind::list || type.kind == Kind::map)
      return take(type.children[0], column.children[0], view.children[0]);
    for (const Type& field : type.children) {
      Shape& inner = column_for(field, column);
      if (source_ == Source::ledger) inner.rank = static_cast<std::uint32_t>(&field - type.children.data());
      take(field, inner, view.add_field(field.name, inner.id));
    }
  }

 private:
  Shape& column_for(const Type& field, Shape& parent) {
    const Shape* first = parent.find(field.name);
    if (first == nullptr) return parent.add_field(field.name, ++draft_.last_id);
    for (Shape& column : std::span(parent.children).subspan(first - parent.children.data())) {
      if (column.name == field.name && serves(column, field, source_)) return column;
    }
    if (source_ == Source::user) {
      fail(Error::Kind::failed,
           "its `schema` makes '{}' {}, but it has landed as {}, and readers cannot take both; keep that "
           "type, or land in a new directory",
           field.name, to_text(field), to_text(first->type().value_or(Type())));
    }
    if (source_ == Source::ledger && !first->fixed) {
      fail(Error::Kind::superseded, "another worker has made the column '{}' {}", field.name, to_text(field));
    }
    return parent.add_field(field.name, ++draft_.last_id);
  }

  Draft& draft_;
  Source source_;
};

}  // namespace

Shape* Shape::find(std::string_view field) {
  const auto name_at = [&](std::uint32_t place) -> std::string_view { return children[place].name; };
  const auto found = std::ranges::lower_bound(by_name, field, precedes, name_at);
  return found != by_name.end() && name_at(*found) == field ? &children[*found] : nullptr;
}

Shape& Shape::add_field(std::string_view field, std::uint32_t field_id) {
  const auto name_at = [&](std::uint32_t place) -> std::string_view { return children[place].name; };
  by_name.insert(std::ranges::upper_bound(by_name, field, precedes, name_at),
                 static_cast<std::uint32_t>(children.size()));
  const auto needs_escape = [](char c) {
    return static_cast<unsigned char>(c) < ' ' || c == '"' || c == '\\';
  };
  return children.emplace_back(Shape{
      .name = std::string(field), .id = field_id, .plain_name = std::ranges::none_of(field, needs_escape)});
}

void Shape::become(Kind new_kind, int new_precision, int new_scale) {
  kind = new_kind;
  precision = new_precision;
  scale = new_scale;
  if (kind == Kind::list || kind == Kind::map) children.resize(1);
}

std::size_t Shape::measure() {
  width = 1;
  for (Shape& child : children) width += child.measure();
  return width;
}

std::optional<Type> Shape::type() const {
  if (!kind) return {};
  std::vector<const Shape*> ordered;
  ordered.reserve(children.size());
  for (const Shape& child : children) ordered.push_back(&child);
  std::ranges::stable_sort(ordered, {}, &Shape::rank);
  Type result{*kind, precision, scale, name, {}, id};
  for (const Shape* child : ordered) {
    if (auto known = child->type()) result.children.push_back(std::move(*known));
  }
  if (*kind >= Kind::list && result.children.empty()) return {};
  return result;
}

Shape Draft::take_in(const Type& type, Source source) {
  Shape view;
  Intake(*this, source).take(type, root, view);
  view.measure();
  root.measure();
  return view;
}

}  // namespace outfall::schema
