#include "sink/tables.h"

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

void TaskTables::check(const Tuple& tuple, schema::TableUse& use) {
  scratch_.resize(0);
  writer_.write(tuple, use, scratch_);
}

schema::TableUse& TaskTables::of_partition(std::string_view partition) {
  const std::string directory = options_.layout.table_of(partition);
  const auto known = uses_.find(directory);
  if (known != uses_.end()) return known->second;
  return uses_.try_emplace(directory, tables_.find(options_, context_, directory)).first->second;
}

}  // namespace outfall
