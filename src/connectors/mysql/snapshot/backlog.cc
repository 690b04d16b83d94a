#include "connectors/mysql/snapshot/backlog.h"

#include <fmt/core.h>

#include "base/server_url.h"
#include "base/text.h"

namespace outfall::mysql {

// Lines: "first" or "repeat", the key's order, and the key's parts.
std::optional<TableProgress> TableProgress::of(const Position& position) {
  const std::vector<std::string> lines = split(position.detail, '\n');
  if (lines.size() < 2) return {};
  return TableProgress{position.offset, lines[0] == "repeat", Key(lines.begin() + 2, lines.end()),
                       static_cast<std::uint64_t>(parse_integer(lines[1]).value_or(0))};
}

Position TableProgress::position() const {
  std::string detail =
      fmt::format("{}\n{}", is_repeat ? "repeat" : "first", static_cast<std::int64_t>(key_order));
  for (const std::string& part : last) detail += '\n' + part;
  return {rows, detail};
}

// The first dot ends the database's name.
std::string split_of(const TableName& name) {
  return join(split(join(split(name.database, '%'), "%25"), '.'), "%2E") + '.' + name.table;
}

Backlog::Backlog(const Positions& positions) {
  for (const auto& [split, position] : positions) {
    if (split.find('.') == std::string::npos) continue;
    const auto [database, table] = parts_of(split);
    if (const auto progress = TableProgress::of(position))
      tables_[{percent_decoded(database), table}] = *progress;
  }
}

const TableProgress* Backlog::find(const TableName& name) const {
  const auto found = tables_.find(name);
  return found == tables_.end() ? nullptr : &found->second;
}

void Backlog::put(const TableName& name, TableProgress progress) {
  unsaved_[name] = progress.position();
  tables_[name] = std::move(progress);
}

void Backlog::finish(const TableName& name) {
  if (auto table = tables_.extract(name)) unsaved_[table.key()] = {table.mapped().rows, "done"};
}

bool Backlog::save(SpoutContext& context) {
  for (const auto& [name, position] : unsaved_) context.advance(context.claim(split_of(name)), position);
  return !std::exchange(unsaved_, {}).empty();
}

}  // namespace outfall::mysql
