#include "connectors/sql/sql_options.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "mysql/url.h"

namespace outfall::sql {
namespace {

Server server_of(const Setting& url) {
  const std::string& text = url.text();
  if (mysql::Url::has_scheme(text)) return mysql_server(url);
  if (text.starts_with("postgresql://") || text.starts_with("postgres://")) return postgres_server(url);
  if (text.starts_with("sqlite:")) return sqlite_file(url);
  url.refuse("expected mysql://, mariadb://, postgresql://, postgres:// or sqlite:///PATH");
}

TableName table_of(const Setting& table) {
  const std::vector<std::string> parts = split(table.text(), '.');
  if (parts.size() > 2 || std::ranges::count(parts, "") > 0 || table.text().find('\0') != std::string::npos)
    table.refuse("expected TABLE or SCHEMA.TABLE");
  if (lower_case(parts.back()) == markers_table) table.refuse("that table is Outfall's own");
  return {parts.size() == 2 ? parts.front() : "", parts.back()};
}

std::vector<std::string> names_in(const Setting& list) {
  std::vector<std::string> names = list.texts();
  std::set<std::string> seen;
  for (const std::string& name : names) {
    if (!seen.insert(lower_case(name)).second) list.refuse("names '" + name + "' twice");
  }
  return names;
}

}  // namespace

std::vector<Option> SqlOptions::declare() {
  using enum Option::Shape;
  return {
      {"url", text, "", "mysql://, mariadb:// or postgresql://USER:PASSWORD@HOST/DATABASE, or sqlite:///PATH",
       true},
      {"table", text, "", "TABLE or SCHEMA.TABLE, which is created if it is missing", true},
      {"key", list, "", "The fields that tell which stored row to update; with none, rows are inserted"},
      {"add", list, "", "The fields that are added to the stored row's, where others replace them"},
      {"fields", list, "", "The fields to write, besides those of `key` and `add`; by default, all"},
  };
}

SqlOptions::SqlOptions(const Setting& options)
    : server(server_of(options["url"])),
      table(table_of(options["table"])),
      key(names_in(options["key"])),
      add(names_in(options["add"])),
      fields(names_in(options["fields"])) {
  if (!add.empty() && key.empty()) options["add"].refuse("needs `key`, to tell which row to add to");
  for (const std::string& name : add) {
    if (role_of(name) == Column::Role::key) options["add"].refuse("'" + name + "' is part of the key");
  }
  if (!options["fields"]) return;
  if (fields.empty()) options["fields"].refuse("is empty; leave it out for all fields");
  for (const std::vector<std::string>* names : {&key, &add}) {
    for (const std::string& name : *names) {
      if (std::ranges::count(fields, name) == 0) fields.push_back(name);
    }
  }
}

Column::Role SqlOptions::role_of(std::string_view field) const {
  const auto is_in = [lower = lower_case(field)](const std::vector<std::string>& names) {
    return std::ranges::count(names, lower, lower_case) > 0;
  };
  return is_in(key) ? Column::Role::key : is_in(add) ? Column::Role::add : Column::Role::plain;
}

}  // namespace outfall::sql
