#include "connectors/sql/sql_target.h"

#include <algorithm>
#include <set>
#include <thread>

#include "base/fail.h"
#include "base/text.h"
#include "connectors/sql/load.h"
#include "connectors/sql/markers.h"
#include "connectors/sql/new_table.h"

namespace outfall::sql {
namespace {

std::optional<Table> describe_target(Database& database, const SqlOptions& options) {
  std::optional<Table> table = database.describe(options.table);
  if (table) table->assign_roles(options.key, options.add);
  return table;
}

// It has the connection to itself, and gives it back only in a known state.
class SqlTransaction final : public Transaction {
 public:
  SqlTransaction(const SqlOptions& options, MarkerOwner owner, std::unique_ptr<Database>& idle)
      : options_(options),
        owner_(std::move(owner)),
        idle_(idle),
        database_(idle ? std::move(idle) : options.server.connect(false)),
        markers_(*database_, options.table),
        marker_(markers_.begin(owner_)) {}

  ~SqlTransaction() override {
    if (!database_ || std::uncaught_exceptions() > 0) return;
    try {
      database_->roll_back();
      idle_ = std::move(database_);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): closing the connection undoes it as well.
    }
  }

  [[nodiscard]] Marker marker() const override { return marker_; }

  void apply(JournalBatch& batch) override {
    if (const std::optional<Table> table = describe_target(*database_, options_))
      return load(batch, *database_, *table, options_.fields);

    const Table table = design_table(batch, options_, *database_);
    batch.rewind();
    if (table.columns.empty()) return load(batch, *database_, table, options_.fields);  // It refuses all.
    // In MySQL, creating a table would commit.
    database_->roll_back();
    database_->create(options_.table, table.all_columns());
    fail(Error::Kind::superseded, "table '{}' has just been created", options_.table.shown());
  }

  void commit(const Marker& marker) override {
    markers_.set(owner_, marker);
    database_->commit();
    idle_ = std::move(database_);
  }

 private:
  const SqlOptions& options_;
  const MarkerOwner owner_;
  std::unique_ptr<Database>& idle_;
  std::unique_ptr<Database> database_;
  Markers markers_;
  const Marker marker_;
};

class SqlTarget final : public Target {
 public:
  SqlTarget(const SqlOptions& options, const std::vector<Stream>& streams)
      : options_(options), streams_(streams) {}

  void check() override {
    look([&](Database& database) {
      if (const std::optional<Table> table = describe_target(database, options_)) {
        for (const Stream& stream : streams_) check_fit(database, *table, stream.fields);
      } else {
        database.check_can_create(options_.table);
        for (const Stream& stream : streams_) check_names(database, stream.fields);
      }
      Markers(database, options_.table).check();
    });
  }

  std::string find_foreign_output(const MarkerOwner& owner) override {
    std::string found;
    look([&](Database& database) {
      if (!Markers(database, options_.table).find_other_ledger(owner)) return;
      const std::optional<Table> table = database.describe(options_.table);
      if (table && (!database.can_read(*table) ||
                    !database.query(fmt::format("SELECT 1 FROM {} LIMIT 1", table->quoted)).empty())) {
        found = fmt::format("what is in table '{}' of {}", table->shown, options_.server.shown);
      }
    });
    return found;
  }

  [[nodiscard]] std::unique_ptr<Transaction> begin(const MarkerOwner& owner) override {
    std::unique_ptr<Transaction> transaction;
    const auto begin = [&] { transaction = std::make_unique<SqlTransaction>(options_, owner, idle_); };
    // The server may have closed a connection that was idle.
    if (!idle_ || !unless(Error::Kind::unavailable, begin)) begin();
    return transaction;
  }

  [[nodiscard]] Preview preview(const Tuple& /*tuple*/) const override {
    return {fmt::format("table {} of {}", options_.table.shown(), options_.server.shown)};
  }

 private:
  // Another worker's transaction may be in the way for a while.
  void look(const std::function<void(Database&)>& action) const {
    for (const auto deadline = Clock::now() + server_patience;;) {
      try {
        return action(*options_.server.connect(true));
      } catch (const Error& error) {
        if (error.kind() != Error::Kind::superseded) throw;
        if (Clock::now() > deadline) throw Error(Error::Kind::unavailable, error.what());
        std::this_thread::sleep_for(Duration(50));
      }
    }
  }

  void check_fit(Database& database, const Table& table, const std::vector<std::string>& fields) const {
    Shape shape;
    for (const std::string& field : fields) {
      if (field != whole_record_field) table.add_column_of(field, shape);
    }
    if (fields.front() == whole_record_field)
      return database.check_can_write(table, shape.empty() ? table.all_columns() : shape);
    database.check_can_write(table, shape);
    for (const Column& column : table.columns) {
      if (column.nullable || column.has_default || table.has_triggers ||
          std::ranges::count(shape, &column) > 0)
        continue;
      fail(Error::Kind::failed,
           "no field fills the column '{}' of table '{}', which is NOT NULL; give it a default, or such a "
           "field",
           column.name, table.shown);
    }
  }

  static void check_names(const Database& database, const std::vector<std::string>& fields) {
    std::set<std::string> seen;
    for (const std::string& field : fields) {
      if (!database.can_name_column(field) || !seen.insert(lower_case(field)).second)
        fail(Error::Kind::usage, "'{}' cannot name a column of the new table; rename it with select", field);
    }
  }

  const SqlOptions& options_;
  const std::vector<Stream>& streams_;
  std::unique_ptr<Database> idle_;
};

}  // namespace

std::unique_ptr<Target> make_target(const SqlOptions& options, const std::vector<Stream>& streams) {
  return std::make_unique<SqlTarget>(options, streams);
}

}  // namespace outfall::sql
