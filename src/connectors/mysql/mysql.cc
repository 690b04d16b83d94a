#include "connectors/mysql/mysql.h"

#include "base/fail.h"
#include "base/text.h"
#include "connectors/mysql/positions.h"
#include "connectors/mysql/records.h"
#include "connectors/mysql/requirements.h"
#include "connectors/mysql/spout.h"

namespace outfall {
namespace mysql {
namespace {

class MysqlSource final : public Source {
 public:
  explicit MysqlSource(const Setting& options) : options_(options) {}

  [[nodiscard]] std::vector<Stream> streams() const override { return {change_stream(options_.columns)}; }
  [[nodiscard]] std::vector<Stream> streams_for(const Reads& wanted) const override {
    std::set columns(options_.columns.begin(), options_.columns.end());
    for (const std::string& field : wanted.fields) {
      if (field.starts_with("data.") || field.starts_with("old."))
        columns.insert(field.substr(field.find('.') + 1));
    }
    return {change_stream({columns.begin(), columns.end()})};
  }
  [[nodiscard]] Address address() const override {
    return {"mysql",
            {{"url", options_.public_url},
             {"tables", join(options_.tables, ",")},
             {"snapshot", options_.takes_snapshots ? "initial" : "never"}}};
  }
  void prepare(const TaskInfo& each_task, const Reads& /*wanted*/) override {
    if (each_task.count > 1)
      fail(Error::Kind::usage, "a binlog is read in order, so the parallelism of '{}' must be 1",
           each_task.component);
  }
  [[nodiscard]] std::unique_ptr<Spout> make_task() override { return make_spout(options_); }

  void check() override {
    Server server(options_.url);
    check_everything(server, options_);
  }
  [[nodiscard]] std::map<std::string, Lag> lag(const Positions& positions) override {
    return measure_lag(options_, positions);
  }
  [[nodiscard]] Position locate(std::string_view split, const Position& current,
                                std::string_view where) override {
    return locate_position(options_, split, current, where);
  }

 private:
  const MysqlOptions options_;
};

}  // namespace
}  // namespace mysql

void register_mysql(Registry& registry) {
  registry.spouts.push_back(
      {"mysql",
       "Reads the rows and changes of MySQL or MariaDB. Its fields are database, table, type, ts, position, "
       "data, "
       "old and sql",
       mysql::MysqlOptions::declare(),
       [](const Setting& options, const Registry&) { return std::make_shared<mysql::MysqlSource>(options); },
       mysql::MysqlOptions::from_url});
}

}  // namespace outfall
