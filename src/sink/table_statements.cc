#include "sink/table_statements.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/server_url.h"
#include "base/text.h"
#include "schema/column_names.h"

namespace outfall {
namespace {

using Level = TableLayout::Level;
using schema::Kind;
using schema::Type;

bool is_fixed(const Level& level) { return level.value.find_first_of("{%") == std::string::npos; }

// The field whose value it is, and nothing more.
std::string field_of(const Level& level) {
  const std::string& value = level.value;
  const bool alone = value.starts_with('{') && value.find('}') == value.size() - 1;
  return alone ? value.substr(1, value.size() - 2) : "";
}

std::string key_for(const Level& level) {
  if (!level.key.empty()) return level.key;
  static const std::map<std::string, std::string> times{
      {"%Y", "year"},   {"%m", "month"},    {"%d", "day"},    {"%H", "hour"},
      {"%M", "minute"}, {"%Y-%m-%d", "dt"}, {"%Y%m%d", "dt"}, {"%F", "dt"}};
  const auto time = times.find(level.value);
  return time != times.end() ? time->second : field_of(level).empty() ? "part" : field_of(level);
}

// A table cannot have a name twice, so a column that a key stands for is left out, unless that would shift
// others.
std::vector<Type> take_keys(const std::vector<Level>& partitions, TableClause& clause) {
  Type keys;
  schema::NameRules of_keys;
  for (const Level& level : partitions) {
    Type& key = keys.children.emplace_back(Type{.kind = Kind::string, .name = key_for(level)});
    const auto same = std::ranges::find(clause.columns, lower_case(key.name),
                                        [](const Type& column) { return lower_case(column.name); });
    if (same == clause.columns.end()) continue;
    const bool repeats = same->name == field_of(level);
    if (repeats && (same->kind == Kind::int32 || same->kind == Kind::int64)) key.kind = same->kind;
    if (!repeats && level.key.empty()) {
      of_keys.taken.push_back(same->name);
    } else if (!clause.by_position) {
      if (!repeats)
        clause.remarks.push_back(fmt::format("The partition key {} hides the field of that name.", key.name));
      clause.columns.erase(same);
    }
  }
  std::vector<std::string> renamed;
  keys = with_column_names(keys, of_keys, renamed);
  if (clause.by_position) {
    schema::NameRules of_columns;
    for (const Type& key : keys.children) of_columns.taken.push_back(key.name);
    clause.columns = with_column_names({.children = clause.columns}, of_columns, renamed).children;
  }
  return keys.children;
}

std::string declared(const std::vector<Type>& columns, std::string_view separator,
                     std::string_view datetime) {
  std::vector<std::string> lines;
  lines.reserve(columns.size());
  for (const Type& column : columns)
    lines.push_back(schema::backquoted(column.name) + ' ' + to_sql(column, datetime));
  return join(lines, separator);
}

std::string add_partitions(const std::string& name, const Location& directory,
                           const std::vector<Level>& partitions, const std::vector<Type>& keys) {
  std::string text =
      "-- Not every directory is named key=value, so each new partition has to be added like this.\n";
  for (std::string found : directories_at(directory, partitions)) {
    found.pop_back();
    std::vector<std::string> values = split(found, '/');
    for (std::size_t i = 0; i < values.size(); ++i) {
      const std::size_t start = partitions[i].key.empty() ? 0 : values[i].find('=') + 1;
      values[i] = schema::backquoted(keys[i].name) + '=' + sql_text(percent_decoded(values[i].substr(start)));
    }
    text += fmt::format("ALTER TABLE {} ADD IF NOT EXISTS PARTITION ({}) LOCATION {};\n", name,
                        join(values, ", "), sql_text(directory.store->url(directory / found)));
  }
  return text;
}

}  // namespace

std::vector<std::string> directories_at(const Location& root, const std::vector<Level>& levels) {
  std::vector<std::string> found{""};
  for (const Level& level : levels) {
    for (const std::string& parent : std::exchange(found, {})) {
      if (level.key.empty() && is_fixed(level)) {
        found.push_back(parent + level.value + '/');
        continue;
      }
      for (const FileInfo& entry : list_if_present(
               *root.store, parent.empty() ? root.path : root / parent.substr(0, parent.size() - 1))) {
        if (entry.directory && !is_hidden(entry.name)) found.push_back(parent + entry.name + '/');
      }
    }
  }
  return found;
}

std::string table_statements(const std::string& name, const Location& directory, TableClause clause,
                             const std::vector<Level>& partitions) {
  const std::vector<Type> keys = take_keys(partitions, clause);
  if (clause.property_of != nullptr) clause.properties.push_back(clause.property_of(clause.columns));
  const bool native = clause.storage.starts_with("USING");
  const std::string columns = declared(clause.columns, ",\n  ", native ? "timestamp_ntz" : "timestamp");
  if (columns != declared(clause.columns, ",\n  ", "timestamp_ntz"))
    clause.remarks.emplace_back(
        "Spark shifts a datetime by its session's time zone, unless you use --dialect spark.");

  std::string text;
  for (const std::string& remark : clause.remarks) text += "-- " + remark + '\n';
  text += fmt::format("CREATE EXTERNAL TABLE IF NOT EXISTS {} (\n  {}\n)\n", name, columns);
  const std::string partitioned =
      keys.empty() ? "" : fmt::format("PARTITIONED BY ({})\n", declared(keys, ", ", "timestamp"));
  text += native ? clause.storage + '\n' + partitioned : partitioned + clause.storage + '\n';
  text += "LOCATION " + sql_text(directory.url());
  if (!clause.properties.empty()) text += fmt::format("\nTBLPROPERTIES ({})", join(clause.properties, ", "));
  text += ";\n";

  if (keys.empty()) return text;
  if (!std::ranges::equal(partitions, keys, {}, &Level::key, &Type::name))
    return text + add_partitions(name, directory, partitions, keys);
  return text + fmt::format("-- Repeat this to register new partitions.\nMSCK REPAIR TABLE {};\n", name);
}

}  // namespace outfall
