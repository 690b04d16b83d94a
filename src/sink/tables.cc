#include "sink/tables.h"

#include <cmath>

#include "outfall/error.h"

namespace outfall {

std::shared_ptr<schema::Table> Tables::find(const SinkOptions& options, BoltContext& context,
                                            std::string_view directory) {
  const std::lock_guard lock(mutex_);
  // What an earlier run inferred and never agreed came from records that are now replayed.
  if (std::exchange(run_, context.run().id().run) != run_) tables_.clear();
  std::shared_ptr<schema::Table>& table = tables_[std::string(directory)];
  if (!table) {
    table = std::make_shared<schema::Table>(options.table, options.takes_rows() ? &context.run() : nullptr,
                                            schema::table_key(context.info().component, directory));
  }
  return table;
}

TaskTables::TaskTables(Tables& tables, const SinkOptions& options, const RecordFormat& format,
                       BoltContext& context)
    : tables_(tables), options_(options), context_(context) {
  if (options.takes_rows()) return;
  const Reads reads = format.reads();
  for (const schema::Type& field : options.table.given->children) {
    if (field.kind == schema::Kind::decimal && reads.fields.contains(field.name))
      decimals_.emplace_back(field.name, std::pow(10.0, std::numeric_limits<double>::digits10 - field.scale));
  }
}

void TaskTables::check(const Tuple& tuple, schema::TableUse& use) {
  scratch_.resize(0);
  writer_.write(tuple, use, scratch_);
  for (auto& [field, limit] : decimals_) {
    const Value& value = field.of(tuple);
    if (value.type() != Value::Type::real || std::abs(value.real()) < limit) continue;
    throw Failure("field '" + field.name() +
                  "' was read as a double, which may have rounded it; make it a decimal in the `schema` of "
                  "`parse` too");
  }
}

schema::TableUse& TaskTables::of_partition(std::string_view partition) {
  const std::string directory = options_.layout.table_of(partition);
  const auto known = uses_.find(directory);
  if (known != uses_.end()) return known->second;
  return uses_.try_emplace(directory, tables_.find(options_, context_, directory)).first->second;
}

}  // namespace outfall
