#include <algorithm>

#include "base/fail.h"
#include "cli/execute.h"
#include "config/flags.h"
#include "config/plugins.h"
#include "config/topology_file.h"

namespace outfall::cli {
namespace {

Setting map_of(std::string key, std::string where, std::vector<Setting> entries) {
  return {.kind = Setting::Kind::map,
          .key = std::move(key),
          .where = std::move(where),
          .items = std::move(entries)};
}

// The options that are flags: all but those that `land` fills in itself.
std::vector<Option> as_flags(std::vector<Option> options) {
  static const std::vector<std::string> filled_in{"url", "brokers", "type", "name", "spouts", "bolts"};
  std::erase_if(options, [](const Option& option) { return std::ranges::count(filled_in, option.name) > 0; });
  return options;
}

// Those that spouts and bolts share, such as `parallelism`.
std::vector<Option> options_of_both() {
  std::vector<Option> options = spout_options();
  std::erase_if(options, [](const Option& option) {
    return std::ranges::count(bolt_options(), option.name, &Option::name) == 0;
  });
  return options;
}

const BoltType& sink_type(const Registry& registry) {
  return registry.bolt_type(Setting::of_text("type", "files"));
}

// Turns flags into entries of the topology, and remembers which it has placed.
class FlagPlacer {
 public:
  explicit FlagPlacer(const Arguments& arguments) : arguments_(arguments), unplaced_(arguments.flags) {
    unplaced_.erase(drain_flag.name);
    unplaced_.erase(fresh_flag.name);
    unplaced_.erase(log_format_flag.name);
  }

  void place(const std::vector<Option>& options, Setting& map) {
    for (const Option& option : as_flags(options)) {
      if (Setting given = arguments_[option]) map.items.push_back(std::move(given));
      unplaced_.erase(option.name);
    }
  }

  void refuse_the_rest(std::string_view spout_type) const {
    if (unplaced_.empty()) return;
    fail(Error::Kind::usage, "{}: is not an option of a {} source", flag_name(unplaced_.begin()->first),
         spout_type);
  }

 private:
  const Arguments& arguments_;
  std::map<std::string, std::vector<std::string>> unplaced_;
};

// A spout named after its type, with the options that its URL gives.
Setting spout_for(const std::string& source, const Registry& registry) {
  for (const SpoutType& type : registry.spouts) {
    if (auto options = type.from_url ? type.from_url(source) : std::nullopt) {
      options->items.push_back(Setting::of_text("type", type.name));
      return map_of(type.name, "SOURCE", std::move(options->items));
    }
  }
  fail(Error::Kind::usage,
       "SOURCE: cannot read '{}'; expected a path, or a URL such as hdfs://, ftp://, sftp://, mysql:// or "
       "kafka://HOST:PORT/TOPIC",
       source);
}

Exit land(const Arguments& arguments, Registry& registry) {
  Setting spout = spout_for(arguments.operands[0], registry);
  Setting sink =
      map_of("lake", "DEST",
             {Setting::of_text("type", sink_type(registry).name), Setting::of_text("input", spout.key),
              Setting::of_text("url", arguments.operands[1], "DEST")});
  Setting document = map_of("", "land", {Setting::of_text("name", "land")});

  FlagPlacer flags(arguments);
  flags.place(registry.spout_type(spout["type"]).options, spout);
  flags.place(spout_options(), spout);
  flags.place(sink_type(registry).options, sink);
  flags.place(options_of_both(), sink);
  flags.place(topology_options(), document);
  flags.refuse_the_rest(spout.key);

  document.items.push_back(map_of("spouts", "SOURCE", {spout}));
  document.items.push_back(map_of("bolts", "DEST", {sink}));
  take_plugins(document, registry);
  return execute(build_topology(document, registry), arguments, registry, /*shared_ledger=*/true);
}

}  // namespace

Command land_command(const Registry& registry) {
  std::vector<FlagGroup> flags{{"Options", {drain_flag, fresh_flag, log_format_flag}},
                               {"Options", as_flags(topology_options())},
                               {"Options", as_flags(spout_options())},
                               {"Options of the destination", as_flags(sink_type(registry).options)}};
  for (const SpoutType& type : registry.spouts) {
    if (type.from_url)
      flags.push_back({fmt::format("Options of a {} source", type.name), as_flags(type.options)});
  }
  return {
      .name = "land",
      .summary = "Land one source in one destination, with no topology file",
      .operands = {"SOURCE", "DEST"},
      .details =
          "SOURCE is kafka://HOST:PORT/TOPIC, mysql://USER@HOST/DATABASE, or a file or directory; DEST is a "
          "directory. Those are paths or hdfs:// URLs, and a source may also be ftp://, ftps:// or sftp://. "
          "Files end when they are landed; Kafka and MySQL run until "
          "SIGTERM or Ctrl-C, or use --drain. Running again lands only what is new: the ledger is in "
          "DEST/.outfall/land. A value shown below as {key: value} may be written key=value,key=value.",
      .flags = std::move(flags),
      .examples = {"outfall land ./logs ./lake --codec zstd",
                   "outfall land kafka://localhost:9092/access hdfs://localhost:9000/logs/access \\",
                   "    --user flume --partition hour --codec snappy --rotate size=128MB,every=10m",
                   "outfall land kafka://localhost:9092/access ./march --from 2026-03-01 --until 2026-04-01",
                   "outfall land ./logs ./lake --on-rotate '{command: [./notify, new]}'"},
      .run = land};
}

}  // namespace outfall::cli
