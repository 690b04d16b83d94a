#include "connectors/sql/sql.h"

#include <algorithm>
#include <map>

#include "base/fail.h"
#include "connectors/sql/sql_target.h"

namespace outfall {
namespace sql {
namespace {

// The fields that are written of an input's tuples. A whole record comes first.
std::vector<std::string> fields_of(const Stream& input, const SqlOptions& options) {
  if (!options.fields.empty()) return options.fields;
  std::vector<std::string> fields = input.fields;
  std::erase(fields, record_type_field);
  if (std::ranges::count(fields, whole_record_field) > 0) {
    fields = {std::string(whole_record_field)};
  } else if (input.raw) {
    fields = {"value"};
  }
  for (const std::vector<std::string>* names : {&options.key, &options.add}) {
    for (const std::string& name : *names) {
      if (std::ranges::count(fields, name) == 0) fields.push_back(name);
    }
  }
  return fields;
}

class SqlTask final : public BlockBolt {
 public:
  SqlTask(const SqlOptions& options, const std::vector<Stream>& outputs, BoltContext& context)
      : options_(options), outputs_(outputs), context_(context) {}

  void execute(const Block& input) override {
    const Route& route = routes_.try_emplace(&input.stream(), input.stream(), *this).first->second;
    for (std::size_t row = 0; row < input.size(); ++row) {
      const Tuple tuple = input[row];
      const auto is_null = [&](std::size_t field) { return tuple[field].is_null(); };
      if (route.is_raw && is_null(route.sources.front())) {
        context_.count("tombstones skipped", 1);
      } else if (const auto null = std::ranges::find_if(route.key, is_null); null != route.key.end()) {
        context_.reject(tuple, fmt::format("its key '{}' is null", input.stream().fields[*null]));
      } else {
        Value* values = context_.emit(tuple, route.output);
        for (const std::size_t source : route.sources) *values++ = tuple[source];
      }
    }
  }

 private:
  struct Route {
    Route(const Stream& input, const SqlTask& task) : is_raw(input.raw && task.options_.fields.empty()) {
      const std::vector<std::string> fields = fields_of(input, task.options_);
      output = std::ranges::find(task.outputs_, fields, &Stream::fields) - task.outputs_.begin();
      for (const std::string& field : fields) sources.push_back(input.index_of(field));
      for (const std::string& field : task.options_.key) key.push_back(input.index_of(field));
    }

    bool is_raw;
    std::size_t output;
    std::vector<std::size_t> sources;
    std::vector<std::size_t> key;
  };

  const SqlOptions& options_;
  const std::vector<Stream>& outputs_;
  BoltContext& context_;
  std::map<const Stream*, Route> routes_;
};

class Sql final : public Operator {
 public:
  explicit Sql(const Setting& options) : options_(options), target_(make_target(options_, outputs_)) {}

  [[nodiscard]] bool keeps_totals() const override { return !options_.add.empty(); }

  [[nodiscard]] Reads reads() const override {
    Reads reads{.all = options_.fields.empty()};
    for (const std::vector<std::string>* names : {&options_.fields, &options_.key, &options_.add})
      reads.fields.insert(names->begin(), names->end());
    return reads;
  }

  [[nodiscard]] std::vector<Stream> streams(std::span<const Stream* const> inputs,
                                            const Reads& /*wanted*/) const override {
    outputs_.clear();
    for (const Stream* input : inputs) {
      const std::vector<std::string> fields = fields_of(*input, options_);
      if (fields.empty()) fail(Error::Kind::usage, "'{}' has no fields to write", input->component);
      for (const std::string& field : fields) static_cast<void>(input->index_of(field));
      if (std::ranges::count(outputs_, fields, &Stream::fields) == 0)
        outputs_.push_back({.name = std::to_string(outputs_.size()), .fields = fields});
    }
    return outputs_;
  }

  [[nodiscard]] bool is_one_to_one() const override { return true; }
  [[nodiscard]] Target* target() override { return target_.get(); }

  [[nodiscard]] std::unique_ptr<BlockBolt> make_task(BoltContext& context) override {
    return std::make_unique<SqlTask>(options_, outputs_, context);
  }

 private:
  const SqlOptions options_;
  mutable std::vector<Stream> outputs_;  // Known only once the topology is planned.
  const std::unique_ptr<Target> target_;
};

}  // namespace
}  // namespace sql

void register_sql(Registry& registry) {
  registry.bolts.push_back(
      {"sql", "Inserts, upserts or adds to the rows of a table in MySQL, MariaDB, PostgreSQL or SQLite",
       sql::SqlOptions::declare(),
       [](const Setting& options, const Registry&) { return std::make_shared<sql::Sql>(options); }});
}

}  // namespace outfall
