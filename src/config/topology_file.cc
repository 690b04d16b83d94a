#include "config/topology_file.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

#include "base/fail.h"
#include "base/small_file.h"
#include "base/text.h"
#include "config/plugins.h"
#include "config/secrets.h"
#include "config/variables.h"
#include "config/yaml.h"
#include "outfall/sink.h"
#include "store/url_option.h"

namespace outfall {
namespace {

using Kind = Setting::Kind;
using Shape = Option::Shape;

constexpr std::string_view file_sink = "files";

std::string url_below(std::string_view url, std::string_view name) {
  return fmt::format("{}{}{}", url, url.ends_with('/') ? "" : "/", name);
}

// Names become parts of paths and file names, in every store.
const std::string& safe_name(const std::string& name, const Setting& place) {
  constexpr std::size_t max_size = 100;
  const auto is_letter = [](unsigned char c) { return std::isalnum(c) != 0 || c >= 0x80; };
  const auto is_safe = [&](char c) { return is_letter(c) || c == '-' || c == '_' || c == '.'; };
  if (name.empty() || name.size() > max_size || !is_letter(name[0]) || !is_utf8(name) ||
      !std::ranges::all_of(name, is_safe)) {
    place.refuse(fmt::format(
        "'{}' cannot be a name; use up to {} letters, digits, '-', '_' and '.', with a letter or digit first",
        name, max_size));
  }
  return name;
}

std::optional<int> read_parallelism(const Setting& setting) {
  if (!setting) return {};
  return static_cast<int>(setting.integer(1, 10'000));
}

double read_share(const Setting& setting) {
  const std::string& text = setting.text();
  double percent = -1;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), percent).ptr;
  if (trim(end) != "%" || std::isnan(percent) || percent < 0 || percent > 100) {
    setting.refuse(fmt::format("'{}' is not a share from 0% to 100%", text));
  }
  return percent / 100;
}

void read_max_rejects(const Setting& setting, Topology& topology) {
  auto& limit = topology.max_rejects;
  if (setting.kind == Kind::map) {
    const Setting both = apply_options(setting, {{.name = "count"}, {.name = "share"}});
    if (both["count"]) limit.count = both["count"].integer(0);
    if (both["share"]) limit.share = read_share(both["share"]);
  } else if (setting.text().ends_with('%')) {
    limit.share = read_share(setting);
  } else {
    limit = {.count = static_cast<std::uint64_t>(setting.integer(0)), .share = 0};
  }
}

Input read_input(const Setting& setting, const Registry& registry) {
  if (setting.kind != Kind::map) return {.from = setting.text()};
  const Setting options = apply_options(setting, input_options());
  const Setting& fields = options["fields"];
  std::vector<std::string> names{"shuffle", "fields",           "global",     "all",
                                 "direct",  "local_or_shuffle", "partial_key"};
  const std::size_t built_in = names.size();
  for (const GroupingType& custom : registry.groupings) names.push_back(custom.name);
  const std::size_t chosen = options["grouping"].choice(names);
  Input input{options["from"].text(), options["stream"].text(), Grouping(std::min(chosen, built_in)),
              fields.texts()};
  if (chosen >= built_in) input.custom = registry.groupings[chosen - built_in].choose;
  const bool by_fields = input.grouping == Grouping::fields || input.grouping == Grouping::partial_key;
  if (!by_fields && fields) fields.refuse("needs 'grouping: fields'");
  if (by_fields && input.fields.empty()) options["grouping"].refuse("needs 'fields', the fields to group by");
  return input;
}

const Setting& type_of(const Setting& component) {
  if (!component["type"]) component.refuse("needs 'type'");
  return component["type"];
}

// Checks the keys against both sets at once, so that a misspelt one of either kind gets its suggestion.
// Returns those of the type.
Setting own_options(const Setting& component, const std::vector<Option>& common, std::vector<Option> own) {
  own.insert(own.end(), common.begin(), common.end());
  Setting options = apply_options(component, own);
  std::erase_if(options.items, [&](const Setting& entry) {
    return std::ranges::find(common, entry.key, &Option::name) != common.end();
  });
  return options;
}

const Setting& read_config(const Setting& setting) {
  static_cast<void>(setting.entries());
  return setting;
}

// It is the `parse` bolt, whose own `type` is taken, so that it calls this one `format`.
std::shared_ptr<Operator> make_parser(const Setting& spout, const Registry& registry) {
  const Setting& given = spout["parse"];
  Setting options{
      .kind = Kind::map, .where = given.where, .items = {given.kind == Kind::map ? type_of(given) : given}};
  options.items.front().key = "format";
  if (given.kind == Kind::map) {
    for (const Setting& entry : given.items) {
      if (entry.key != "type") options.items.push_back(entry);
    }
  }
  return registry.make_operator(Setting::of_text("type", "parse"), options);
}

SpoutSpec read_spout(const Setting& spout, const Registry& registry) {
  const SpoutType& type = registry.spout_type(type_of(spout));
  SpoutSpec spec{.name = safe_name(spout.key, spout),
                 .source = type.make(own_options(spout, spout_options(), type.options), registry),
                 .parallelism = read_parallelism(spout["parallelism"]),
                 .config = read_config(spout["config"])};
  if (spout["parse"]) spec.parser = make_parser(spout, registry);
  if (const Setting& limit = spout["max_pending"]) spec.max_pending = limit.integer(1);
  return spec;
}

BoltSpec read_bolt(const Setting& bolt, const Registry& registry) {
  const BoltType& type = registry.bolt_type(type_of(bolt));
  BoltSpec spec{.name = safe_name(bolt.key, bolt),
                .op = type.make(own_options(bolt, bolt_options(), type.options), registry),
                .parallelism = read_parallelism(bolt["parallelism"]),
                .config = read_config(bolt["config"])};
  if (bolt["tick"]) spec.tick = bolt["tick"].period();
  for (const Setting& input : bolt["input"].list()) spec.inputs.push_back(read_input(input, registry));
  return spec;
}

// A URL alone, or a map that has one.
std::shared_ptr<Shuffle> read_shuffle(const Setting& given, const Registry& registry) {
  Setting options = given;
  if (given.kind != Kind::map)
    options = {.kind = Kind::map,
               .where = given.where,
               .items = {Setting::of_text("url", given.text(), given.where)}};
  const Setting& url = options["url"];
  if (!url) given.refuse("needs 'url', such as kafka://HOST:PORT");
  for (const auto& type : registry.shuffles) {
    if (lower_case(url.text()).starts_with(type.name + "://"))
      return type.make(apply_options(options, type.options), registry);
  }
  url.refuse("expected kafka://HOST:PORT");
}

// Each run would land the output of the one before. A destination below a source is skipped by the spout.
void refuse_feedback(const Setting& bolt, Operator& op, const std::vector<SpoutSpec>& spouts) {
  if (op.destination() == nullptr) return;
  const Setting written = Setting::of_address(op.destination()->address());
  for (const SpoutSpec& spout : spouts) {
    if (written["url"] && Setting::of_address(spout.source->address())["url"].is(written["url"].value)) {
      bolt["url"].refuse("is also the source, so its output would land again; choose another directory");
    }
  }
}

void place_state(const Setting& options, Topology& topology) {
  const auto bolts = options["bolts"].entries();
  const auto sink = std::ranges::find_if(
      bolts, [](const Setting& bolt) { return lower_case(bolt["type"].text()) == file_sink; });
  if (sink != bolts.end() && (*sink)["user"]) topology.state_user = (*sink)["user"].text();
  if (sink != bolts.end()) topology.state_credentials = credentials_of(*sink);
  if (const Setting& state = options["state"]) {
    if (state.text().empty()) state.refuse("needs a value");
    topology.state = state.text();
  } else if (sink != bolts.end()) {
    topology.state = url_below(url_below((*sink)["url"].text(), ledgers_folder), topology.name);
  } else {
    options.refuse("needs 'state', a URL for the ledger, since it has no files bolt to keep it under");
  }
}

std::shared_ptr<Operator> make_dead_letters(const Topology& topology, const std::string& where,
                                            const Registry& registry) {
  Setting options{
      .kind = Kind::map,
      .where = where,
      .items = {Setting::of_text("url", rejected_url(topology.state), where),
                Setting::of_text("file_name", "%Y%m%dT%H%M%S-{task}-{rotation}.jsonl"),
                {.kind = Kind::map,
                 .key = "rotate",
                 .items = {Setting::of_text("size", "128MB"), Setting::of_text("every", "commit")}}}};
  if (!topology.state_user.empty()) options.items.push_back(Setting::of_text("user", topology.state_user));
  std::ranges::copy(topology.state_credentials.items, std::back_inserter(options.items));
  return registry.make_operator(Setting::of_text("type", std::string(file_sink)), options);
}

const Option type_option{.name = "type", .help = "The kind of component", .required = true};
const Option config_option{
    .name = "config", .shape = Shape::map, .help = "Settings for this component, over the topology's"};
const Option parallelism_option{
    .name = "parallelism", .help = "The number of tasks, up to 10,000; by default what suits the machine"};

}  // namespace

const std::vector<Option>& topology_options() {
  static const std::vector<Option> options{
      {.name = "name", .help = "Names the topology and its default state", .required = true},
      {.name = "state",
       .help =
           "The URL of the ledger and the dead letters; by default .outfall/NAME in the first destination"},
      {.name = "commit_every",
       .help =
           "The most that a crash replays; by default the shortest rotate.every, else 5m, and 5s with sync "
           "or with no file sink"},
      {.name = "max_rejects",
       .shape = Shape::map,
       .help =
           "A batch with more rejects stops the run, uncommitted: a count, a share, or both to be passed; "
           "by default {count: 1000, share: 10%}"},
      {.name = "memory",
       .fallback = "256MB",
       .help = "One budget for queues, buffers and open files; at least 32MB"},
      {.name = "retries",
       .fallback = "3",
       .help = "How often a failed tuple is tried again before it is rejected"},
      {.name = "message_timeout",
       .fallback = "30s",
       .help = "A tuple that a bolt neither acks nor fails in this time has failed"},
      http_option,
      {.name = "stall_after",
       .fallback = "30s",
       .help = "/healthz fails once a commit, or an outage of a server, has lasted this long"},
      {.name = "shuffle",
       .shape = Shape::map,
       .help = "Makes fields and global groupings hold across workers: kafka://HOST:PORT, or {url, ...}"},
      {.name = "config", .shape = Shape::map, .help = "Settings that reach each of your own components"},
      plugins_option,
      {.name = "spouts", .shape = Shape::map, .help = "The sources, by name", .required = true},
      {.name = "bolts", .shape = Shape::map, .help = "The steps and sinks, by name", .required = true}};
  return options;
}

const std::vector<Option>& spout_options() {
  static const std::vector<Option> options{
      type_option,
      parallelism_option,
      config_option,
      {.name = "parse",
       .shape = Shape::map,
       .help = "Turns records into fields: json, csv, or {type: csv, delimited, regex or avro, ...} with the "
               "options of the parse bolt"},
      {.name = "max_pending",
       .help = "For a spout with message ids: the most that may wait for their ack; by default 1,000,000"}};
  return options;
}

const std::vector<Option>& bolt_options() {
  static const std::vector<Option> options{
      type_option,
      {.name = "input",
       .shape = Shape::maps,
       .help = "A component's name, or {from, stream, grouping, fields}, or a list of those",
       .required = true},
      parallelism_option,
      config_option,
      {.name = "tick", .help = "For your own bolt: the time between its tick tuples"}};
  return options;
}

const std::vector<Option>& input_options() {
  static const std::vector<Option> options{
      {.name = "from", .help = "The name of a spout or a bolt", .required = true},
      {.name = "stream", .fallback = "default", .help = "Which of its streams"},
      {.name = "grouping",
       .fallback = "shuffle",
       .help = "Which task gets a tuple: shuffle (any), fields (the same for the same values), global (the "
               "first), all, direct, local_or_shuffle, partial_key, or a plug-in's"},
      {.name = "fields", .shape = Shape::list, .help = "The fields of a fields or partial_key grouping"}};
  return options;
}

std::optional<HttpAddress> read_http(const Setting& setting) {
  if (!setting || setting.is("off")) return {};
  const std::string_view text = setting.text();
  const std::size_t colon = text.rfind(':');
  std::string_view host = colon == std::string_view::npos ? "" : text.substr(0, colon);
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  const std::vector<std::string> ports = split(text.substr(colon + 1), '-');
  const std::int64_t first = parse_integer(ports.front()).value_or(-1);
  const std::int64_t last = parse_integer(ports.back()).value_or(-1);
  if (ports.size() > 2 || first < (last == 0 ? 0 : 1) || last < first || last > 65535 ||
      (!bracketed && host.find_first_of(":/") != std::string_view::npos)) {
    setting.refuse(fmt::format("'{}' is not a port, HOST:PORT, a range such as 9400-9409, or off", text));
  }
  if (bracketed) host = host.substr(1, host.size() - 2);
  HttpAddress address{.first_port = static_cast<int>(first), .last_port = static_cast<int>(last)};
  if (!host.empty()) address.host = host;
  return address;
}

Topology build_topology(const Setting& document, const Registry& registry) {
  hide_secrets(document);
  if (document.kind != Kind::map) document.refuse("is not a topology: expected name, spouts and bolts");
  const Setting options = apply_options(document, topology_options());
  if (options["plugins"]) options["plugins"].refuse("in code, call load_plugin with the builder's registry");

  Topology topology{.name = safe_name(options["name"].text(), options["name"]),
                    .memory = options["memory"].size()};
  if (topology.memory < (32 << 20)) options["memory"].refuse("must be at least 32MB");
  if (options["commit_every"]) topology.commit_every = options["commit_every"].period();
  topology.config = read_config(options["config"]);
  topology.retries = static_cast<int>(options["retries"].integer(0, 1000));
  topology.message_timeout = options["message_timeout"].period();
  if (const Setting& limit = options["max_rejects"]) read_max_rejects(limit, topology);
  topology.http = read_http(options["http"]);
  topology.stall_after = options["stall_after"].period();
  if (options["shuffle"]) topology.shuffle = read_shuffle(options["shuffle"], registry);

  for (const Setting& spout : options["spouts"].entries()) {
    topology.spouts.push_back(read_spout(spout, registry));
  }
  for (const Setting& bolt : options["bolts"].entries()) {
    topology.bolts.push_back(read_bolt(bolt, registry));
    refuse_feedback(bolt, *topology.bolts.back().op, topology.spouts);
  }
  place_state(options, topology);
  topology.dead_letters =
      make_dead_letters(topology, options["state"] ? options["state"].where : document.where, registry);
  return topology;
}

Topology read_topology(const std::string& path, const std::vector<std::string>& assignments,
                       Registry& registry) {
  Setting document = parse_yaml_file(read_small_file(path), path);
  substitute_variables(document, assignments);
  take_plugins(document, registry, path);
  return build_topology(document, registry);
}

std::string rejected_url(std::string_view state) { return url_below(state, "rejected"); }

}  // namespace outfall
