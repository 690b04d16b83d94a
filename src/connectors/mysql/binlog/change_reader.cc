#include "connectors/mysql/binlog/change_reader.h"

#include <algorithm>

#include "base/text.h"
#include "connectors/mysql/binlog/impasse.h"
#include "connectors/mysql/binlog/table_map.h"
#include "connectors/mysql/binlog/wire.h"
#include "outfall/log.h"

namespace outfall::mysql {
namespace {

using Type = Event::Type;

constexpr std::size_t most_changes = 256;
constexpr std::size_t most_bytes = 128 << 10;
constexpr std::size_t most_known_tables = 1000;

bool has_bit(std::string_view bits, std::size_t index) { return (bits[index / 8] >> index % 8 & 1) != 0; }

// MariaDB keeps a long UNIQUE key in a column of its own, at the end.
bool is_hidden(const Column& column) {
  return column.kind == Column::Kind::integer && column.name.starts_with("DB_ROW_HASH_");
}

}  // namespace

void ChangeReader::start(Transaction& transaction) {
  transaction_ = &transaction;
  rows_ = ByteCursor({});
  if (tables_.size() > most_known_tables) tables_.clear();
}

const Changes* ChangeReader::next() try {
  while (rows_.empty()) {
    const auto bytes = transaction_->events.read();
    if (!bytes) return nullptr;
    const Event event(*bytes);
    event_start_ = event.end == 0 ? 0 : event.end - event.size;
    changes_.seconds = event.seconds;
    if (take(event)) return &changes_;
  }
  split_rows();
  return &changes_;
} catch (const Failure& failure) {
  refuse(failure);
} catch (const Impasse& error) {
  throw Impasse("cannot land the binlog's event at {}: {}", place(), error.what());
}

void ChangeReader::refuse(const Failure& failure) const {
  throw Impasse("the binlog's event at {} is damaged: {}", place(), failure.what());
}

std::string ChangeReader::place() const {
  const Place& start = transaction_->start;
  return Place{start.file, std::max<std::uint64_t>(start.offset, event_start_)}.shown();
}

bool ChangeReader::take(const Event& event) {
  if (event.has_statement()) return take_statement(event);
  if (event.type == Type::table_map) {
    take_table_map(event);
  } else if (event.has_rows()) {
    begin_rows(event);
  } else if (event.type == Type::incident) {
    throw Impasse("the server says that it failed to log some changes");
  } else {
    throw Impasse("it is of the unknown type {}", static_cast<int>(event.type));
  }
  return false;
}

bool ChangeReader::take_statement(const Event& event) {
  const Query query(event, scratch_);
  const Query::Dialect dialect = query.dialect();
  changes_.sql =
      dialect.collation == 0 ? query.sql : catalog_.collation(dialect.collation).charset->to_utf8(query.sql);
  changes_.effects = effects_of(changes_.sql, std::string(query.database), dialect.backslash_escapes);
  for (Effect& effect : changes_.effects) {
    for (TableName* name : {&effect.name, &effect.new_name}) {
      if (catalog_.folds_names()) *name = {lower_case(name->database), lower_case(name->table)};
    }
    if (effect.kind == Effect::Kind::rows) judge_unlogged_rows(effect.name);
  }
  std::erase_if(changes_.effects, [](const Effect& effect) { return effect.kind == Effect::Kind::rows; });
  changes_.table = nullptr;
  changes_.count = 1;
  return !changes_.effects.empty();
}

// A trigger or a view may lead from any table of a database to a watched one. The statement is not shown,
// because it may hold secrets.
void ChangeReader::judge_unlogged_rows(const TableName& name) const {
  if (name.table.empty() || filter_.watches({name.database})) {
    throw Impasse(
        "a change{} was logged as a statement, without its rows; keep binlog_format = ROW in every session",
        name.table.empty() ? "" : " to " + name.shown());
  }
  log::warn_once(fmt::format(
      "changes to the database {} are logged as statements; it is not watched, so they are passed over",
      name.database));
}

void ChangeReader::take_table_map(const Event& event) {
  const TableMap map(event);
  KnownTable& known = tables_[map.id];
  if (known.map == event.body) return;
  Table table = map.describe(catalog_);
  known.layout = table.columns;
  const std::size_t last_in_key = table.key.empty() ? 0 : std::ranges::max(table.key);
  while (table.columns.size() > last_in_key + 1 && is_hidden(table.columns.back())) table.columns.pop_back();
  table.prepare(typed_dates_);
  known.table = std::make_shared<const Table>(std::move(table));
  known.map = event.body;
}

void ChangeReader::begin_rows(const Event& event) {
  ByteCursor in(event.body);
  const auto known = tables_.find(take_number(in, table_id_size));
  require(known != tables_.end() && known->second.table, "its rows are of a table that was not described");
  changes_.table = known->second.table;
  layout_ = &known->second.layout;
  changes_.row_size = layout_->size();
  if (event.type == Type::partial_update_rows) {
    throw Impasse(
        "a change to {} was logged with only a part of its JSON; keep binlog_row_value_options = '' in every "
        "session",
        changes_.table->name.shown());
  }

  // The types come in threes: write, update and delete.
  const bool compressed = event.type >= Type::compressed_write_rows_v1;
  const Type first = event.type >= Type::compressed_write_rows ? Type::compressed_write_rows
                     : compressed                              ? Type::compressed_write_rows_v1
                     : event.type >= Type::write_rows          ? Type::write_rows
                                                               : Type::write_rows_v1;
  const int operation = static_cast<int>(event.type) - static_cast<int>(first);
  changes_.has_before = operation != 0;
  changes_.has_after = operation != 2;
  in.bytes(2);  // Flags.
  if (first == Type::write_rows || first == Type::compressed_write_rows) in.bytes(take_number(in, 2) - 2);
  require(take_packed(in) == layout_->size(), "its rows do not have its table's columns");
  for (int images = operation == 1 ? 2 : 1; images > 0; --images) {
    const std::string_view present = in.bytes((layout_->size() + 7) / 8);
    for (std::size_t column = 0; column < layout_->size(); ++column) {
      if (has_bit(present, column)) continue;
      throw Impasse(
          "a change to {} was logged with only some of its columns; keep binlog_row_image = FULL in every "
          "session",
          changes_.table->name.shown());
    }
  }
  rows_ = ByteCursor(compressed ? inflate(in.rest(), scratch_) : in.rest());
}

void ChangeReader::split_rows() {
  changes_.cells.clear();
  changes_.count = 0;
  const std::size_t unread = rows_.rest().size();
  while (!rows_.empty() && changes_.count < most_changes && unread - rows_.rest().size() < most_bytes) {
    if (changes_.has_before) split_row();
    if (changes_.has_after) split_row();
    ++changes_.count;
  }
}

void ChangeReader::split_row() {
  const std::string_view nulls = rows_.bytes((layout_->size() + 7) / 8);
  std::size_t index = 0;
  for (const Column& column : *layout_) {
    if (has_bit(nulls, index++)) {
      changes_.cells.emplace_back();
    } else {
      const std::size_t size =
          column.length_bytes == 0 ? column.size : take_number(rows_, column.length_bytes);
      changes_.cells.emplace_back(rows_.bytes(size).data(), size);
    }
  }
}

}  // namespace outfall::mysql
