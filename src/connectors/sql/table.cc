#include "connectors/sql/table.h"

#include <algorithm>
#include <array>

#include "base/fail.h"
#include "base/text.h"

namespace outfall::sql {

const Column* Table::find(std::string_view field) const {
  auto found = std::ranges::find(columns, field, &Column::name);
  if (found == columns.end()) {
    found = std::ranges::find(columns, lower_case(field),
                              [](const Column& column) { return lower_case(column.name); });
  }
  return found == columns.end() ? nullptr : &*found;
}

void Table::add_column_of(std::string_view field, Shape& shape) const {
  const Column* column = find(field);
  if (column == nullptr) {
    fail(Error::Kind::failed,
         "table '{}' has no column for the field '{}'; add one, or leave the field out with `fields`", shown,
         field);
  }
  if (std::ranges::count(shape, column) > 0) {
    fail(Error::Kind::failed, "two fields go to the column '{}' of table '{}'; choose one with `fields`",
         column->name, shown);
  }
  shape.push_back(column);
}

void Table::assign_roles(const std::vector<std::string>& key, const std::vector<std::string>& add) {
  Shape taken;
  const auto column_of = [&](const std::string& field) -> Column& {
    add_column_of(field, taken);
    return columns[taken.back() - columns.data()];
  };
  for (const std::string& field : key) column_of(field).role = Column::Role::key;
  for (const std::string& field : add) {
    Column& column = column_of(field);
    using enum Column::Type;
    if (std::ranges::count(std::array{integer, decimal, single, real, any, numeric}, column.type) == 0) {
      fail(Error::Kind::failed,
           "`add` needs numbers, but the column '{}' of table '{}' is {}; change its type", column.name,
           shown, column.declared);
    }
    column.role = Column::Role::add;
  }
  if (!key.empty() && std::ranges::none_of(unique, [&](const UniqueIndex& index) { return is_key(index); })) {
    fail(Error::Kind::failed,
         "table '{}' has no primary key or unique index on exactly ({}), which `key` needs; create one",
         shown, join(key, ", "));
  }
}

bool Table::is_key(const UniqueIndex& index) const {
  const Shape key = keys_of(all_columns());
  return index.is_plain && key.size() == index.columns.size() &&
         std::ranges::all_of(
             index.columns, [&](const std::string& name) { return std::ranges::count(key, find(name)) > 0; });
}

Shape Table::all_columns() const {
  Shape shape;
  shape.reserve(columns.size());
  for (const Column& column : columns) shape.push_back(&column);
  return shape;
}

std::string list(const Shape& shape, const std::function<std::string(const Column&)>& item,
                 std::string_view separator) {
  std::vector<std::string> items;
  for (const Column* column : shape) {
    if (std::string text = item(*column); !text.empty()) items.push_back(std::move(text));
  }
  return join(items, separator);
}

Shape keys_of(const Shape& shape) {
  Shape keys = shape;
  std::erase_if(keys, [](const Column* column) { return column->role != Column::Role::key; });
  return keys;
}

}  // namespace outfall::sql
