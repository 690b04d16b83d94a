#include "sink/sink_options.h"

#include <fmt/core.h>

#include "base/text.h"
#include "sink/file_names.h"
#include "sink/partitioner.h"
#include "store/url_option.h"

namespace outfall {
namespace {

cctz::time_zone parse_zone(const Setting& setting) {
  cctz::time_zone zone;
  if (lower_case(setting.text()) == "utc") return cctz::utc_time_zone();
  // cctz would also open a path.
  if (setting.text().find_first_of(".:") != std::string::npos || setting.text().starts_with('/') ||
      !cctz::load_time_zone(setting.text(), &zone)) {
    setting.refuse(
        fmt::format("unknown time zone '{}'; use a name such as UTC or Asia/Shanghai", setting.text()));
  }
  return zone;
}

}  // namespace

std::vector<Option> SinkOptions::declare() {
  using Shape = Option::Shape;
  return {
      {.name = "url",
       .help = "Where the files go: a path, hdfs://host:port/path or hdfs://nameservice/path",
       .required = true},
      {.name = "user", .help = "Who to be in HDFS; by default HADOOP_USER_NAME, else the login"},
      {"format", Shape::map, "lines", "How a record is written: lines"},
      {"newlines", Shape::text, "escape",
       "For lines: escape writes a line break inside a record as \\n or \\r; keep leaves it"},
      {"codec", Shape::text, "none", "none, gzip, deflate, bzip2, snappy, lz4, zstd, lzo or lzop"},
      {.name = "level", .help = "The codec's compression level; by default a fast one"},
      {"partition", Shape::text, "none",
       "none, day, hour, or a template of fields and time escapes such as {topic}/%Y/%m"},
      {"time", Shape::text, "source",
       "The time that picks the partition: source (Kafka's timestamp, else arrival) or arrival"},
      {"time_zone", Shape::text, "UTC", "The zone of time escapes, such as Asia/Shanghai"},
      {.name = "file_name",
       .help = "A template of {component}, {task}, {rotation}, {timestamp}, {sequence}, {host} and time "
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
      {"max_open_files", Shape::text, "32",
       "Files that one task streams at once; further partitions wait in a spill file"},
  };
}

SinkOptions::SinkOptions(const Setting& options, const Registry& registry)
    : root(location_of(options["url"], options["user"] ? options["user"].text() : "")),
      format(choose_format(options["format"], options["newlines"])),
      arrival_time(options["time"].choice({"source", "arrival"}) == 1),
      rotate(options["rotate"]),
      sync(parse_sync(options["sync"])),
      max_open_files(options["max_open_files"].integer(1, 4096)) {
  const Setting& level = options["level"];
  if (lower_case(options["codec"].text()) != "none") {
    const CodecType& type = registry.codec_type(options["codec"]);
    codec = type.make(level ? std::optional<int>(level.integer(-100, 100)) : std::nullopt);
    codec_extension = type.extension;
  } else if (level) {
    level.refuse("needs a codec");
  }
  if (sync && !files_can_outlive_commits()) {
    options["sync"].refuse(
        fmt::format("a {} file cannot be read until it is closed; choose another codec, or leave sync off",
                    options["codec"].text()));
  }

  const cctz::time_zone zone = parse_zone(options["time_zone"]);
  partition = parse_partition(options["partition"], zone);
  if (const Setting& name = options["file_name"]) {
    const CodecType* implied = registry.codec_of_file(name.text());
    if (implied != nullptr && implied->extension != codec_extension) {
      name.refuse(fmt::format(
          "readers would take it for a {0} file; set the codec to {0}, or change the ending", implied->name));
    }
    file_name = parse_file_name(name, zone, codec_extension);
  }
  actions = parse_actions(options["on_rotate"], root, codec ? codec->index_suffix() : "");
}

}  // namespace outfall
