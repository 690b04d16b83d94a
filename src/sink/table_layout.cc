#include "sink/table_layout.h"

#include <algorithm>

#include "base/text.h"

namespace outfall {
namespace {

// Other fields, such as {city}, divide the records of one table.
bool names_table(const TableLayout::Level& level) {
  if (!level.key.empty() || level.value.find('%') != std::string::npos) return false;
  const std::vector<std::string> pieces = split(level.value, '{');
  return std::all_of(pieces.begin() + 1, pieces.end(), [](const std::string& piece) {
    return piece.starts_with("database}") || piece.starts_with("table}") || piece.starts_with("topic}");
  });
}

}  // namespace

TableLayout::TableLayout(const PathTemplate& path) {
  std::string text = path.texts[0];
  for (std::size_t i = 0; i < path.variables.size(); ++i)
    text += '{' + path.variables[i] + '}' + path.texts[i + 1];
  for (const std::string& name : split(text, '/')) {
    const std::size_t equals = name.find_first_of("={%");
    const bool has_key = equals != std::string::npos && equals > 0 && name[equals] == '=';
    Level level = has_key ? Level{name.substr(0, equals), name.substr(equals + 1)} : Level{{}, name};
    (partitions.empty() && names_table(level) ? table : partitions).push_back(std::move(level));
  }
}

std::string TableLayout::table_of(std::string_view partition) const {
  std::string directory = std::string(partition) + '/';
  std::size_t end = 0;
  for (std::size_t level = 0; level < table.size(); ++level) end = directory.find('/', end) + 1;
  return directory.erase(end);
}

}  // namespace outfall
