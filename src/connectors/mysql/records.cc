#include "connectors/mysql/records.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "connectors/mysql/json_text.h"

namespace outfall::mysql {
namespace {

enum FieldIndex {
  record_field,
  type_field,
  key_field,
  database_field,
  table_field,
  change_field,
  seconds_field,
  position_field,
  data_field,
  old_field,
  sql_field,
  first_column_field,
};

// Topics and directories are named after the table, so a statement about a database needs one too.
constexpr const char* whole_database = "all-tables";
constexpr std::size_t usual_record_size = 1 << 20;

}  // namespace

Stream change_stream(const std::vector<std::string>& columns) {
  Stream stream{.fields = {std::string(whole_record_field), std::string(record_type_field),
                           std::string(record_key_field), "database", "table", "type", "ts", "position",
                           "data", "old", "sql"}};
  for (const std::string& column : columns) {
    stream.fields.push_back("data." + column);
    stream.fields.push_back("old." + column);
  }
  return stream;
}

Records::Records(SpoutContext& context, SplitPtr split, std::int64_t epoch)
    : context_(context),
      split_(std::move(split)),
      makes_keys_(context.is_read(record_key_field)),
      count_(split_->position()->offset),
      time_ms_(split_->position()->time_ms),
      position_(fmt::format("{:010}-{:014}", epoch, count_)) {
  const std::vector<std::string>& fields = context.output().stream().fields;
  for (std::size_t field = first_column_field; field < fields.size(); field += 2)
    columns_.push_back(fields[field].substr(fields[field].find('.') + 1));
}

void Records::begin(const Table& table, std::string_view type, std::int64_t seconds) {
  if (record_.capacity() > usual_record_size) record_ = {};
  record_.resize(0);
  record_.append(table.opening);
  record_.append(R"(,"type":")");
  record_.append(type);
  record_.append(R"(","ts":)");
  append_number(seconds, record_);
  record_.append(R"(,"position":")");
  position_span_ = {record_.size(), position_.size()};
  record_.append(position_);
  record_.push_back('"');
}

Records::Span Records::append_object(const Table& table, Cells row, Cells unless_as_in,
                                     std::vector<Span>& values) {
  const std::size_t start = record_.size();
  values.resize(table.columns.size());
  record_.push_back('{');
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Cell cell = row[i];
    if (!unless_as_in.empty() && cell == unless_as_in[i] && is_null(cell) == is_null(unless_as_in[i])) {
      values[i] = {};
      continue;
    }
    if (record_.size() > start + 1) record_.push_back(',');
    record_.append(table.columns[i].label);
    const std::size_t value_start = record_.size();
    is_null(cell) ? record_.append("null") : table.append_value(table.columns[i], cell, record_);
    values[i] = {value_start, record_.size() - value_start};
  }
  record_.push_back('}');
  return {start, record_.size() - start};
}

void Records::emit_row(const std::shared_ptr<const Table>& table, std::string_view type, std::int64_t seconds,
                       Cells data, Cells old) {
  begin(*table, type, seconds);
  record_.append(R"(,"data":)");
  const Span data_span = append_object(*table, data, {}, data_values_);
  Span old_span;
  if (!old.empty()) {
    record_.append(R"(,"old":)");
    old_span = append_object(*table, old, data, old_values_);
  }
  Value* const fields = emit(table, type, seconds);
  const std::string_view record = fields[record_field].text();
  fields[data_field] = Value::json(data_span.of(record));
  if (!old.empty()) fields[old_field] = Value::json(old_span.of(record));
  for (std::size_t asked = 0; asked < columns_.size(); ++asked) {
    const auto column = std::ranges::find(table->columns, columns_[asked], &Column::name);
    if (column == table->columns.end()) continue;
    const std::size_t index = column - table->columns.begin();
    Value* const pair = fields + first_column_field + 2 * asked;
    pair[0] = field_of(*column, data_values_[index].of(record));
    if (!old.empty()) pair[1] = field_of(*column, old_values_[index].of(record));
  }
}

// Any other number stays JSON, which keeps its digits.
Value Records::field_of(const Column& column, std::string_view json) {
  if (json.empty() || json == "null") return {};
  if (column.kind == Column::Kind::json) return Value::json(json);
  if (const auto integer = parse_integer(json)) return *integer;
  if (json[0] != '"') return Value::json(json);
  scratch_.resize(0);
  append_unescaped(json, scratch_);
  return block_->keep(scratch_.view());
}

void Records::emit_ddl(const Effect& effect, std::string_view sql, std::int64_t seconds) {
  constexpr std::array of_tables{"table-create", "table-alter", "table-drop", "table-truncate",
                                 "table-rename"};
  constexpr std::array of_databases{"database-create", "database-alter", "database-drop"};
  const auto kind = static_cast<std::size_t>(effect.kind);
  const bool is_of_database = effect.name.table.empty() && kind < of_databases.size();
  emit_notice(effect.name, is_of_database ? of_databases[kind] : of_tables.at(kind), seconds, sql,
              effect.new_name);
}

void Records::emit_new_start(const TableName& name, std::int64_t seconds) {
  emit_notice(name, "bootstrap-start", seconds, {}, {});
}

void Records::emit_notice(TableName name, std::string_view type, std::int64_t seconds, std::string_view sql,
                          const TableName& new_name) {
  if (name.table.empty()) name.table = whole_database;
  const auto table = std::make_shared<Table>(Table{.name = std::move(name)});
  table->prepare(false);
  begin(*table, type, seconds);
  if (!new_name.table.empty()) {
    record_.append(fmt::format(R"(,"to":{{"database":{},"table":{}}})", json_string(new_name.database),
                               json_string(new_name.table)));
  }
  const std::string sql_json = json_string(sql);
  if (!sql.empty()) record_.append(R"(,"sql":)" + sql_json);
  Value* const fields = emit(table, type, seconds);
  if (!sql.empty()) fields[sql_field] = field_of({}, sql_json);
}

Value* Records::emit(const std::shared_ptr<const Table>& table, std::string_view type, std::int64_t seconds) {
  record_.push_back('}');
  const std::size_t record_size = record_.size();
  if (makes_keys_) {
    record_.append(table->opening);
    for (std::size_t part = 0; part < table->key.size(); ++part) {
      record_.append(table->key_labels[part]);
      const Span value = data_values_[table->key[part]];
      record_.room(value.size);  // First, since the value is in the same buffer.
      record_.append(value.of(record_.view()));
    }
    record_.push_back('}');
  }

  Block& block = *(block_ = &context_.output());
  if (block.empty()) block.hold(split_);
  block.hold(table);
  const std::string_view kept = block.keep(record_.view());
  const std::string_view record = kept.substr(0, record_size);
  time_ms_ = seconds * 1000;
  Value* const fields = block.add(block.keep(Origin{split_.get(), count_++, time_ms_, record}));
  fields[record_field] = Value::json(record);
  fields[type_field] = table->type;
  if (makes_keys_) fields[key_field] = kept.substr(record_size);
  fields[database_field] = table->name.database;
  fields[table_field] = table->name.table;
  fields[change_field] = type;
  fields[seconds_field] = seconds;
  fields[position_field] = position_span_.of(record);
  for (auto digit = position_.rbegin(); ++*digit > '9'; ++digit) *digit = '0';
  return fields;
}

}  // namespace outfall::mysql
