#include "sink/sink_options.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "base/times.h"
#include "sink/partitioner.h"
#include "store/url_option.h"

namespace outfall {
namespace {

bool is_word(const Setting& setting, std::string_view word) {
  return setting.kind == Setting::Kind::text && lower_case(setting.value) == word;
}

template <class Type>
bool is_name_in(const std::vector<Type>& types, const Setting& setting) {
  return std::ranges::any_of(types,
                             [&](const Type& type) { return is_word(setting, lower_case(type.name)); });
}

Setting word(const char* name) { return Setting::of_text("type", name); }

// A map that names no type is of the built-in one.
Setting or_limits(Setting setting) {
  if (setting.kind == Setting::Kind::map && !setting["type"]) setting.items.push_back(word("limits"));
  return setting;
}

Setting spell_out_rotate(const Setting& rotate) {
  if (rotate) return or_limits(rotate);
  return or_limits({.kind = Setting::Kind::map,
                    .items = {Setting::of_text("size", "128MB"), Setting::of_text("every", "5m")}});
}

std::optional<SinkOptions::Sync> choose_sync(const Setting& sink, const Registry& registry) {
  Setting sync = or_limits(sink["sync"]);
  if (is_word(sync, "off") || is_word(sync, "false")) return {};
  if (is_word(sync, "on") || is_word(sync, "true")) sync = word("limits");
  if (sync.kind == Setting::Kind::text && !is_name_in(registry.syncs, sync)) {
    sync.refuse("expected `on`, `off`, or some of records, every and mode, as in records=1000,every=1s");
  }
  const bool to_disk =
      sync.kind == Setting::Kind::map && sync["mode"] && sync["mode"].choice({"hflush", "hsync"}) == 1;
  return SinkOptions::Sync{{registry.syncs, sync, sink, {{"mode"}}}, to_disk};
}

std::optional<Chosen<Partitioner>> choose_partitioner(const Setting& sink, const Registry& registry) {
  const Setting& given = sink["partition"];
  if (is_word(given, "none")) return {};
  // A bare word is far more likely to be a misspelt name than a fixed directory.
  const bool is_template = given.value.find_first_of("%{=/") != std::string::npos;
  return Chosen(registry.partitioners, is_template ? with_type("template", "path", given) : given, sink);
}

Setting spell_out_file_name(const Setting& name, const Registry& registry) {
  if (!name) return word("unique");
  return name.kind == Setting::Kind::map || is_name_in(registry.file_names, name)
             ? name
             : with_type("template", "name", name);
}

}  // namespace

std::vector<Option> SinkOptions::declare() {
  using Shape = Option::Shape;
  return {
      {.name = "url",
       .help = "Where the files go: a path, hdfs://host:port/path, hdfs://nameservice/path, webhdfs:// or "
               "swebhdfs://",
       .required = true},
      {.name = "user",
       .help = "Who to be in HDFS; by default HADOOP_USER_NAME, else the login. Under Kerberos, whom to "
               "impersonate"},
      kerberos_option,
      tls_option,
      {"format", Shape::map, "",
       "How a record is written: lines, delimited, csv, json, parquet, avro, sequence, or {type: NAME, ...}; "
       "by default lines for raw "
       "records and json for parsed ones"},
      {"schema", Shape::map, "",
       "The fields and their types, as in {id: long, tags: list<string>}; by default parquet and avro take "
       "them "
       "from the source, or infer them"},
      {.name = "extra_fields", .help = "For a field that `schema` lacks: reject (the default), drop or add"},
      {"newlines", Shape::text, "escape",
       "For lines: escape writes a line break inside a record as \\n or \\r; keep leaves it"},
      {"codec", Shape::text, "",
       "none, gzip, deflate, bzip2, snappy, lz4, zstd, lzo or lzop; by default none, and snappy for parquet"},
      {.name = "level", .help = "The codec's compression level; by default a fast one"},
      {"partition", Shape::text, "none",
       "none, day, hour, or a template of fields and time escapes such as {topic}/%Y/%m"},
      {"time", Shape::map, "source",
       "The time that picks the partition: source (Kafka's timestamp, else arrival), arrival, or {field: "
       "NAME, format: iso, epoch_seconds, epoch_millis or a pattern such as %d/%b/%Y}"},
      {"time_zone", Shape::text, "UTC", "The zone of time escapes, such as Asia/Shanghai"},
      {.name = "file_name",
       .help = "A template of {component}, {task}, {rotation}, {timestamp}, {sequence}, {counter}, {host} "
               "and time "
               "escapes; by "
               "default unique and sorted by time"},
      {"rotate", Shape::map, "",
       "When a file is closed: any of size, every, records and idle, or never; by default "
       "size=128MB,every=5m"},
      {"sync", Shape::map, "off",
       "Makes a file readable as it grows: any of records, every and mode (hflush or hsync)"},
      {"on_rotate", Shape::maps, "",
       "What to do with each published file: log, move=URL or {command: [argv...]}, which gets its path or "
       "URL last"},
      {"success_file", Shape::map, "off",
       "Writes _SUCCESS in each partition once it is complete: on, or any of after (5m), idle and command"},
      {"max_open_files", Shape::text, "32",
       "Files that one task streams at once; further partitions wait in a spill file"},
  };
}

SinkOptions::SinkOptions(const Setting& options, const Registry& registry)
    : registry(registry),
      root(destination_of(options)),
      raw_format(registry.formats, word("lines"), options),
      parsed_format(registry.formats, word("json"), options),
      partition(choose_partitioner(options, registry)),
      time(options["time"], zone_of(options)),
      file_name(registry.file_names, spell_out_file_name(options["file_name"], registry), options),
      rotate(registry.rotations, spell_out_rotate(options["rotate"]), options),
      sync(choose_sync(options, registry)),
      max_open_files(options["max_open_files"].integer(1, 4096)) {
  if (options["format"]) format.emplace(registry.formats, options["format"], options);
  if (format) container = dynamic_cast<const ContainerFormat*>(&format->sample());
  const std::string default_codec = container != nullptr ? container->default_codec() : "none";
  choose_codec(options["codec"] ? options["codec"] : word(default_codec.c_str()), options["level"], options);
  if (container != nullptr) {
    compression.codec = std::exchange(codec, nullptr);
    codec_extension.clear();
    container->check_codec(compression, options["codec"] ? options["codec"] : options["format"]);
  }
  choose_schema(options);
  if (sync && !root.store->can_sync())
    options["sync"].refuse("WebHDFS cannot sync an open file; use hdfs://, or shorten `rotate.every`");
  if (sync && writes_groups()) {
    options["sync"].refuse(
        fmt::format("a {} file cannot be read until it is closed; shorten `rotate.every`, or choose avro",
                    format->name()));
  }
  if (sync && !files_can_outlive_commits()) {
    options["sync"].refuse(
        fmt::format("a {} file cannot be read until it is closed; choose another codec, or leave sync off",
                    type_in(options["codec"]).value));
  }
  if (const CodecType* implied = other_codec_of(options["file_name"].value)) {
    options["file_name"].refuse(fmt::format(
        "readers would take it for a {0} file; set the codec to {0}, or change the ending", implied->name));
  }
  actions = choose_actions(options, registry, codec ? codec->index_suffix() : "");
  if (actions.success && !(partition && partition->sample().end_ms(now_ms())))
    options["success_file"].refuse("needs a `partition` by time, such as hour or day");
}

void SinkOptions::choose_codec(const Setting& given, Setting level, const Setting& options) {
  const Setting& name = type_in(given);
  compression.name = lower_case(name.value);
  if (is_word(name, "none")) {
    if (level) level.refuse("needs a codec");
    return;
  }
  const CodecType& type = registry.codec_type(name);
  codec_extension = type.extension;
  if (is_name_in(registry.codecs_with_options, name)) {
    if (level) level.refuse(fmt::format("the {0} codec takes its options as {{type: {0}, ...}}", type.name));
    codec = Chosen(registry.codecs_with_options, given, options).share();
    return;
  }
  if (given.kind == Setting::Kind::map && apply_options(given, {{"type"}, {"level"}})["level"]) {
    if (level) level.refuse("is given twice");
    level = given["level"];
  }
  if (level) compression.level = static_cast<int>(level.integer(-100, 100));
  codec = type.make(compression.level);
}

void SinkOptions::choose_schema(const Setting& options) {
  if (options["schema"]) table.given = schema::schema_in(options["schema"]);
  if (const Setting& extra = options["extra_fields"]) {
    if (!table.given || !takes_rows()) extra.refuse("is for parquet or avro with a `schema`");
    table.extra = static_cast<schema::Extra>(extra.choice({"reject", "drop", "add"}));
  }
  // Another format writes the fields that it is told to, and the schema only checks them.
  if (!takes_rows()) table.extra = schema::Extra::drop;
  table.names.identifiers = container != nullptr && container->needs_identifiers();

  const auto* paths = partition ? dynamic_cast<const TemplatePartitioner*>(&partition->sample()) : nullptr;
  if (paths != nullptr) layout = TableLayout(paths->path());
  has_file_prefix = paths != nullptr && paths->ends_in_prefix();
  if (has_file_prefix) (layout.partitions.empty() ? layout.table : layout.partitions).pop_back();
  // Readers would hide a column behind the partition key of its name.
  for (const TableLayout::Level& level : layout.partitions) {
    if (!level.key.empty() && !level.repeats_field()) table.names.taken.push_back(level.key);
  }
}

const CodecType* SinkOptions::other_codec_of(std::string_view name) const {
  const CodecType* implied = registry.codec_of_file(name);
  if (implied == nullptr || implied->extension == codec_extension) return nullptr;
  // A SequenceFile is known by its header, and Flume names one after its codec.
  return format && format->name() == "sequence" && implied->name == compression.name ? nullptr : implied;
}

}  // namespace outfall
