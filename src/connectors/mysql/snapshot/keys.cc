#include "connectors/mysql/snapshot/keys.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace outfall::mysql {
namespace {

using Kind = Column::Kind;

std::string literal_of(const Table& table, const Column& column, Cell cell) {
  if (column.kind == Kind::text) {
    return fmt::format("_{} {} COLLATE {}", column.collation.charset->name(), hex_literal(cell),
                       quote_name(column.collation.name));
  }
  if (column.kind == Kind::binary) {
    std::string padded(cell);
    padded.resize(std::max<std::size_t>(cell.size(), column.size));
    return hex_literal(padded);
  }
  // The JSON of the others is SQL too, and dates sort as their text does.
  Buffer json;
  table.append_value(column, cell, json);
  const char* const type = column.kind == Kind::time    ? "TIME(6)"
                           : column.kind == Kind::uuid  ? "UUID"
                           : column.kind == Kind::inet4 ? "INET4"
                           : column.kind == Kind::inet6 ? "INET6"
                                                        : nullptr;
  return type == nullptr ? std::string(json.view()) : fmt::format("CAST({} AS {})", json.view(), type);
}

bool is_less_number(const std::string& left, const std::string& right) {
  if ((left[0] == '-') != (right[0] == '-')) return left[0] == '-';
  const auto size_of = [](const std::string& number) {
    return std::pair(number.size(), std::string_view(number));
  };
  return left[0] == '-' ? size_of(right) < size_of(left) : size_of(left) < size_of(right);
}

}  // namespace

bool has_order(Kind kind) {
  return kind != Kind::float32 && kind != Kind::float64 && kind != Kind::enumeration && kind != Kind::set &&
         kind != Kind::json;
}

Key key_of(const Table& table, Cells row) {
  Key key;
  key.reserve(table.key.size());
  for (const std::size_t index : table.key) {
    if (is_null(row[index])) throw Failure("a primary key in it is NULL");
    key.push_back(literal_of(table, table.columns[index], row[index]));
  }
  return key;
}

// Not (a, b) > (1, 2), for which the servers read the index from its start.
std::string condition_after(const Table& table, const Key& key) {
  std::vector<std::string> cases;
  std::string equal_so_far;
  for (std::size_t part = 0; part < key.size(); ++part) {
    const std::string column = quote_name(table.columns[table.key[part]].name);
    cases.push_back(fmt::format("({}{} > {})", equal_so_far, column, key[part]));
    equal_so_far += fmt::format("{} = {} AND ", column, key[part]);
  }
  return join(cases, " OR ");
}

std::vector<bool> are_up_to(Server& server, const Table& table, const std::vector<Key>& keys,
                            const Key& last) {
  std::vector<bool> answers;
  answers.reserve(keys.size());
  if (std::ranges::all_of(table.key, [&](std::size_t i) { return table.columns[i].kind == Kind::integer; })) {
    for (const Key& key : keys)
      answers.push_back(!std::ranges::lexicographical_compare(last, key, is_less_number));
    return answers;
  }
  std::vector<std::string> questions;
  questions.reserve(keys.size());
  for (const Key& key : keys)
    questions.push_back(fmt::format("({}) <= ({}) AS a", join(key, ","), join(last, ",")));
  const std::vector<Row> rows = server.query("SELECT " + join(questions, ","));
  for (const auto& answer : rows.at(0)) answers.push_back(answer == "1");
  return answers;
}

}  // namespace outfall::mysql
