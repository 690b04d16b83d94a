#include "connectors/mysql/table_filter.h"

#include <fnmatch.h>

#include <algorithm>

namespace outfall::mysql {
namespace {

// Each record that the sql bolt writes would change it, and so make another record.
constexpr std::string_view sql_bolts_table = "outfall_markers";

bool fits(const std::string& pattern, const std::string& name) {
  return fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

bool is_the_servers(const std::string& database) {
  return database == "mysql" || database == "sys" || database == "information_schema" ||
         database == "performance_schema";
}

}  // namespace

TableName parts_of(const std::string& pattern) {
  const std::size_t dot = pattern.find('.');
  return {pattern.substr(0, dot), pattern.substr(dot + 1)};
}

bool matches(const Patterns& patterns, const TableName& name) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    const auto [database, table] = parts_of(pattern);
    return (is_the_servers(name.database) ? database == name.database : fits(database, name.database)) &&
           (name.table.empty() || (name.table != sql_bolts_table && fits(table, name.table)));
  });
}

bool TableFilter::watches(const TableName& name) const {
  return std::ranges::all_of(lists, [&](const Patterns& patterns) { return matches(patterns, name); });
}

}  // namespace outfall::mysql
