#include "connectors/sql/markers.h"

#include <array>

#include "base/fail.h"

namespace outfall::sql {
namespace {

Table wanted_table() {
  using enum Column::Type;
  return {.columns = {{"ledger", text, Column::Role::key},
                      {"sink", text, Column::Role::key},
                      {"topology", text},
                      {"table_name", text},
                      {"entry", integer},
                      {"receipt", text}}};
}

}  // namespace

Markers::Markers(Database& database, const TableName& target)
    : database_(database), name_{target.schema, markers_table}, target_(target.name) {
  describe();
}

void Markers::describe() {
  table_ = database_.describe(name_);
  if (table_) table_->assign_roles({"ledger", "sink"}, {});
}

void Markers::check() {
  if (!table_) return database_.check_can_create(name_);
  database_.check_can_write(*table_, table_->all_columns());
}

std::optional<std::string> Markers::find_other_ledger(const MarkerOwner& owner) {
  if (!table_) return {};
  const std::vector<Row> rows = database_.query(
      fmt::format("SELECT ledger FROM {} WHERE topology = {} AND table_name = {} AND ledger <> {}",
                  table_->quoted, database_.quote_text(owner.topology), database_.quote_text(target_),
                  database_.quote_text(owner.ledger)));
  return rows.empty() ? std::nullopt : rows[0][0];
}

Marker Markers::begin(const MarkerOwner& owner) {
  if (!table_) {
    database_.create(name_, wanted_table().all_columns());
    describe();
    if (!table_)
      fail(Error::Kind::failed, "table '{}' cannot be seen once created; grant SELECT on it", name_.shown());
  }
  database_.begin();
  // An upsert locks the row in every database, whether or not it was there.
  write(std::array<Value, 4>{owner.ledger, owner.sink, owner.topology, target_});
  const Row row =
      database_
          .query(fmt::format("SELECT entry, receipt FROM {} WHERE ledger = {} AND sink = {}", table_->quoted,
                             database_.quote_text(owner.ledger), database_.quote_text(owner.sink)))
          .at(0);
  return {static_cast<std::uint64_t>(number_in(row[0]).value_or(0)), row[1].value_or("")};
}

void Markers::set(const MarkerOwner& owner, const Marker& marker) {
  write(
      std::array<Value, 6>{owner.ledger, owner.sink, owner.topology, target_, marker.number, marker.receipt});
}

void Markers::write(std::span<const Value> values) {
  const Table wanted = wanted_table();
  Shape shape;
  for (const Column& column : std::span(wanted.columns).first(values.size())) {
    shape.push_back(table_->find(column.name));
    if (shape.back() == nullptr)
      fail(Error::Kind::failed, "table '{}' lacks the column '{}'; add it", table_->shown, column.name);
  }
  if (const auto reason = database_.write(*table_, shape, values))
    fail(Error::Kind::failed, "table '{}' refused a marker: {}", table_->shown, *reason);
}

}  // namespace outfall::sql
