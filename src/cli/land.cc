#include "cli/land.h"

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "cli/dry_run.h"
#include "cli/execute.h"
#include "config/flags.h"
#include "config/plugins.h"
#include "config/topology_file.h"
#include "engine/plan.h"
#include "outfall/log.h"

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

std::vector<Option> own_flags() {
  return {drain_flag, fresh_flag, dry_run_flag, limit_flag, log_format_flag};
}

// Turns flags into entries of the topology, and remembers which it has placed.
class FlagPlacer {
 public:
  explicit FlagPlacer(const Arguments& arguments) : arguments_(arguments), unplaced_(arguments.flags) {
    for (const Option& option : own_flags()) unplaced_.erase(option.name);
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

// For the dead letters, so that `retry` can repeat them. A flag that runs code or holds a secret is only
// named.
std::map<std::string, std::vector<std::string>> flags_to_keep(const Arguments& arguments, Topology& topology,
                                                              const Registry& registry) {
  std::map<std::string, std::vector<std::string>> kept{
      {"url", {topology.bolts.front().op->destination()->address().options["url"]}}};
  for (const Option& option : shaping_flags(registry)) {
    const std::vector<std::string> texts = arguments.texts(option);
    if (texts.empty()) continue;
    const std::string all = join(texts, " ");
    const bool runs_code = option.name == plugins_option.name || option.name == "on_rotate" ||
                           (option.name == "success_file" && arguments[option].kind == Setting::Kind::map &&
                            arguments[option]["command"]);
    kept[option.name] = runs_code || log::redact(all) != all ? std::vector<std::string>() : texts;
  }
  return kept;
}

Exit land(const Arguments& arguments, Registry& registry) {
  Topology topology =
      land_topology(spout_for(arguments.operands[0], registry), arguments.operands[1], arguments, registry);
  if (is_dry_run(arguments)) return dry_run(std::move(topology), arguments, registry, /*shared_ledger=*/true);
  const auto kept = flags_to_keep(arguments, topology, registry);
  return execute(std::move(topology), arguments, registry, /*shared_ledger=*/true,
                 {.amend = [&](Plan& plan) { plan.lineage.land_flags = kept; }});
}

}  // namespace

std::vector<Option> shaping_flags(const Registry& registry) {
  std::vector<Option> options = as_flags(sink_type(registry).options);
  const auto add = [&](const std::vector<Option>& declared, std::string_view name) {
    std::ranges::copy_if(declared, std::back_inserter(options),
                         [&](const Option& option) { return option.name == name; });
  };
  add(spout_options(), "parse");
  add(topology_options(), plugins_option.name);
  for (const SpoutType& type : registry.spouts) add(type.options, "encoding");
  return options;
}

Topology land_topology(const Setting& source, const std::string& destination, const Arguments& arguments,
                       Registry& registry) {
  Setting spout = source;
  Setting sink = map_of("lake", "DEST",
                        {Setting::of_text("type", sink_type(registry).name),
                         Setting::of_text("input", spout.key), Setting::of_text("url", destination, "DEST")});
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
  return build_topology(document, registry);
}

Command land_command(const Registry& registry) {
  std::vector<FlagGroup> flags{{"Options", own_flags()},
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
