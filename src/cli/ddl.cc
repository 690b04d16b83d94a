#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/output.h"
#include "config/topology_file.h"
#include "engine/engine.h"
#include "ledger/status.h"
#include "sink/file_sink.h"
#include "sink/sampled_schema.h"
#include "sink/sink_options.h"
#include "sink/table_statements.h"

namespace outfall::cli {
namespace {

const Option dialect_flag{.name = "dialect", .help = "hive (the default) for Hive, or spark for Spark"};
const Option sink_flag{.name = "sink", .help = "The one file sink to describe; by default all"};
const Option table_flag{.name = "table",
                        .help = "NAME or DATABASE.NAME for the table; by default the sink's name"};

class Describer {
 public:
  Describer(const Topology& topology, const Arguments& arguments)
      : state_(open_store(topology.state, state_login(topology))), table_(arguments[table_flag].value) {
    if (const Setting dialect = arguments[dialect_flag])
      dialect_ = static_cast<Dialect>(dialect.choice({"hive", "spark"}));
  }

  void print_tables(const std::string& name, const FileSinkView& sink) {
    const auto* tabular = dynamic_cast<const Tabular*>(&sink.format);
    if (tabular == nullptr) fail(Error::Kind::usage, "its format does not say how a table would read it");
    const SinkOptions& options = sink.options;
    if (options.partition && options.layout.table.empty() && options.layout.partitions.empty())
      fail(Error::Kind::usage, "its partitioner does not say what its directories mean");
    const std::vector<std::string> directories = directories_at(options.root, options.layout.table);
    if (directories.empty())
      fail(Error::Kind::not_found,
           "its tables are named by its records, and none has landed yet; run it first");

    for (const std::string& directory : directories) {
      const Location place{options.root.store, directory.empty()
                                                   ? options.root.path
                                                   : parent_of(options.root / (directory + 'x'))};
      schema::Type columns = options.takes_rows() ? agreed_columns(name, options, directory)
                                                  : options.table.given.value_or(schema::Type());
      if (columns.children.empty() && sink.format_name == "json")
        columns = sample_schema(place, options.registry);
      const TableClause clause = tabular->table(sink.input, columns, dialect_);
      if (clause.columns.empty()) {
        fail(Error::Kind::not_found,
             "its columns come from its records, and none has landed in {} yet; run it first, or give it a "
             "`schema`",
             place.url());
      }
      if (!names_.children.empty()) print("\n");
      print(table_statements(next_name(name, directory), place, clause, options.layout.partitions));
    }
  }

 private:
  // As the sink's next file would have them.
  schema::Type agreed_columns(const std::string& sink, const SinkOptions& options,
                              const std::string& directory) {
    if (!ledger_) ledger_ = is_ledger(state_) ? read_status(state_).state : LedgerState();
    const auto agreed = ledger_->position("", agreed_split(schema::table_key(sink, directory)));
    schema::Draft draft;
    if (agreed) draft.take_in(schema::parse_type(agreed->detail), schema::Draft::Source::ledger);
    if (options.table.given) draft.take_in(*options.table.given, schema::Draft::Source::user);
    std::vector<std::string> renamed;
    return with_column_names(draft.root.type().value_or(schema::Type()), options.table.names, renamed);
  }

  // Hive takes only letters, digits and _ in a table's name, so different directories may ask for the same.
  std::string next_name(const std::string& sink, const std::string& directory) {
    const std::size_t start = table_.find('.') + 1;
    std::string name = table_.empty() && directory.empty() ? sink : table_.substr(start);
    if (!directory.empty()) name += (name.empty() ? "" : "_") + directory.substr(0, directory.size() - 1);
    names_.children.push_back({.kind = schema::Kind::string, .name = name});
    std::vector<std::string> renamed;
    return (start == 0 ? "" : schema::backquoted(table_.substr(0, start - 1)) + '.') +
           schema::backquoted(with_column_names(names_, {.identifiers = true}, renamed).children.back().name);
  }

  Location state_;
  std::string table_;
  Dialect dialect_ = Dialect::hive;
  std::optional<LedgerState> ledger_;
  schema::Type names_;
};

Exit ddl(const Arguments& arguments, Registry& registry) {
  const Topology topology = read_topology(arguments.operands[0], arguments.texts(set_flag), registry);
  // Its plan tells each sink what its input is.
  const Engine engine(topology, registry, {});
  std::vector<std::string> names;
  std::vector<FileSinkView> sinks;
  for (const BoltSpec& bolt : topology.bolts) {
    if (const std::optional<FileSinkView> sink = view_file_sink(*bolt.op)) {
      names.push_back(bolt.name);
      sinks.push_back(*sink);
    }
  }
  if (sinks.empty()) fail(Error::Kind::usage, "{} has no file sink", topology.name);
  const Setting wanted = arguments[sink_flag];
  const std::optional<std::size_t> only = wanted ? std::optional(find_name(names, wanted)) : std::nullopt;

  Describer describer(topology, arguments);
  Exit exit = Exit::done;
  for (std::size_t i = 0; i < sinks.size(); ++i) {
    try {
      if (only.value_or(i) == i) describer.print_tables(names[i], sinks[i]);
    } catch (const Error& error) {
      tell_error(fmt::format("no table for '{}': {}", names[i], error.what()));
      exit = Exit::failed;
    }
  }
  return exit;
}

}  // namespace

Command ddl_command() {
  return {.name = "ddl",
          .summary = "Print the CREATE EXTERNAL TABLE that Hive or Spark needs for each file sink",
          .operands = {"TOPOLOGY"},
          .details =
              "The columns are those of the sink's schema, or those that have been inferred so far. A "
              "partition that "
              "starts with {database}, {table} or {topic} gives a table for each such directory. A sink that "
              "cannot be "
              "described is named, the rest are printed, and the exit status is 1.",
          .flags = {{"Options", {set_flag, dialect_flag, sink_flag, table_flag}}},
          .examples = {"outfall ddl access-logs.yaml",
                       "outfall ddl orders.yaml --set dest=./lake --dialect spark"},
          .run = ddl};
}

}  // namespace outfall::cli
