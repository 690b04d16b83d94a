#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "import/flume_agent.h"
#include "import/java.h"

namespace outfall::importing {
namespace {

constexpr std::string_view hdfs_sink_tuning =
    "hdfs.batchSize hdfs.maxOpenFiles hdfs.minBlockReplicas hdfs.callTimeout hdfs.threadsPoolSize "
    "hdfs.rollTimerPoolSize hdfs.closeTries hdfs.retryInterval hdfs.useRawLocalFileSystem hdfs.txnEventMax "
    "hdfs.writeFormat hdfs.roundValue hdfs.roundUnit serializer serializer.appendNewline";

// In the largest unit that divides it.
std::string in_units(std::int64_t amount, std::int64_t step, const std::vector<const char*>& units) {
  std::size_t unit = 0;
  for (; amount % step == 0 && unit + 1 < units.size(); ++unit) amount /= step;
  return fmt::format("{}{}", amount, units[unit]);
}

std::string in_seconds(std::int64_t seconds) { return in_units(seconds, 60, {"s", "m", "h"}); }

class HdfsSink {
 public:
  HdfsSink(Section& sink, Agent& agent)
      : sink_(sink),
        agent_(agent),
        draft_(agent.draft),
        path_(sink.take("hdfs.path")),
        prefix_(sink.take("hdfs.filePrefix", "FlumeData")),
        suffix_(sink.take("hdfs.fileSuffix")),
        zone_(sink.take("hdfs.timeZone")),
        by_arrival_(sink.flag("hdfs.useLocalTimeStamp", false)) {
    read_login();
    draft_.attempt([&] { read_rounding(); });
    draft_.attempt([&] { read_contents(); });
    read_rolling();
    sink.finish(rest_, hdfs_sink_tuning);
    if (!path_) sink.require("hdfs.path");
  }

  [[nodiscard]] Part bolt_for(const Flow& flow) const {
    const FlumePath path(path_, prefix_, flow, draft_);
    Part bolt{.origin = sink_.origin(), .comments = rest_.comments};
    bolt.add(hadoop_url(path_, "url", path.directory, draft_));
    std::ranges::copy(login_.lines, std::back_inserter(bolt.lines));
    add_partition(path, bolt);
    if (path.uses_time) draft_.attempt([&] { add_time(flow, bolt); });
    const std::string name = (path.prefix_varies ? "" : path.file_prefix) + "{counter}" +
                             literal_in_template(suffix_, suffix_ ? suffix_.value : extension_);
    bolt.add(text_at(suffix_ ? suffix_ : prefix_, "file_name", name));
    if (sequence_value_) draft_.attempt([&] { add_sequence_format(flow, bolt); });
    std::ranges::copy(rest_.lines, std::back_inserter(bolt.lines));
    return bolt;
  }

 private:
  void read_login() {
    if (const Setting user = sink_.take("hdfs.proxyUser")) login_.add(text_at(user, "user", user.value));
    const Setting principal = sink_.take("hdfs.kerberosPrincipal");
    const Setting keytab = sink_.take("hdfs.kerberosKeytab");
    if (!principal && !keytab) return;
    if (!principal || !keytab)
      return draft_.refuse(principal ? principal : keytab,
                           "hdfs.kerberosPrincipal and hdfs.kerberosKeytab go together");
    if (principal.value.starts_with("$KERBEROS") || keytab.value.starts_with("$KERBEROS"))
      return draft_.refuse(principal,
                           "is filled in by Cloudera Manager; write the principal and the keytab's path");
    login_.add(
        map_at(principal, "kerberos",
               {text_at(principal, "principal", principal.value), text_at(keytab, "keytab", keytab.value)}));
  }

  void read_rounding() {
    if (!sink_.flag("hdfs.round", false)) return;
    const Setting unit = sink_.take("hdfs.roundUnit", "second");
    const Setting value = sink_.take("hdfs.roundValue", "1");
    const std::string name = lower_case(unit.value);
    if (name != "second" && name != "minute" && name != "hour")
      return draft_.check(
          unit,
          fmt::format("Flume knows no unit '{}' and did not round, nor does this topology", unit.value));
    round_ =
        text_at(value, "round", fmt::format("{}{}", value.integer(1, name == "hour" ? 24 : 60), name[0]));
  }

  void read_contents() {
    const Setting type = sink_.take("hdfs.fileType", "SequenceFile");
    const Setting codec = sink_.take("hdfs.codeC", "none");
    const std::size_t kind = type.choice({"SequenceFile", "DataStream", "CompressedStream"});
    const bool is_sequence = kind == 0;
    compresses_ = codec_name(codec) != "none";
    if (kind == 1 && compresses_)
      draft_.refuse(codec, "Flume refuses a codec for a DataStream; it needs CompressedStream");
    if (kind == 2 && !compresses_) draft_.refuse(type, "Flume refuses a CompressedStream with no hdfs.codeC");
    draft_.attempt([&] { is_sequence ? read_sequence_value() : read_serializer(); });
    if (!compresses_) return;
    const Setting name = text_at(codec, "codec", codec_name(codec));
    extension_ = agent_.registry.codec_type(name).extension;
    rest_.add(name);
    if (!is_sequence && suffix_ && !suffix_.value.ends_with(extension_))
      draft_.check(suffix_, fmt::format("Names now end in {}{}, since readers tell the codec by that",
                                        suffix_.value, extension_));
  }

  void read_sequence_value() {
    const Setting format = sink_.take("hdfs.writeFormat", "Writable");
    sequence_value_ =
        text_at(format, "writable", format.choice({"Writable", "Text"}) == 0 ? "bytes" : "text");
  }

  void read_serializer() {
    const Setting serializer = sink_.take("serializer", "text");
    if (lower_case(serializer.value) != "text" &&
        !serializer.value.ends_with(".BodyTextEventSerializer$Builder"))
      serializer.refuse("only the text serializer can be translated, which writes each event's body");
    if (sink_.flag("serializer.appendNewline", true)) {
      rest_.add("format", "lines").add("newlines", "keep", "Flume escaped nothing");
      return;
    }
    rest_.add(map_at(serializer, "format",
                     {text_at(serializer, "type", "delimited"), list_at(serializer, "fields", {"value"}),
                      text_at(serializer, "record_delimiter", ""), text_at(serializer, "escape", "none")}),
              "Nothing stands between records");
  }

  void read_rolling() {
    Setting rotate = map_at(sink_.origin(), "rotate", {});
    const auto limit = [&](const char* key, std::string value) {
      rotate.items.push_back(text_at(rotate, key, std::move(value)));
    };
    const bool by_default = !sink_.rest()["hdfs.rollSize"] || !sink_.rest()["hdfs.rollCount"];
    const std::int64_t size = sink_.number("hdfs.rollSize", 1024);
    if (size > 0) limit("size", in_units(size, 1024, {"", "KB", "MB", "GB"}));
    if (const auto seconds = sink_.number("hdfs.rollInterval", 30); seconds > 0)
      limit("every", in_seconds(seconds));
    if (const auto count = sink_.number("hdfs.rollCount", 10); count > 0)
      limit("records", std::to_string(count));
    if (const auto seconds = sink_.number("hdfs.idleTimeout", 0); seconds > 0)
      limit("idle", in_seconds(seconds));
    rest_.add(rotate.items.empty() ? text_at(rotate, "rotate", "never") : rotate,
              by_default
                  ? "With Flume's defaults, which make tiny files; without `rotate`, a file takes 128MB or 5m"
              : size > 0 && compresses_
                  ? "Outfall counts stored bytes, where Flume counted them before compression"
                  : "");

    const bool has_no_suffix = sink_.flag("hdfs.emptyInUseSuffix", false);
    sink_.take("hdfs.inUseSuffix");
    if (!sink_.take("hdfs.inUsePrefix") && has_no_suffix) {
      rest_.add("sync", "on", "A file has its final name while it grows");
    } else {
      rest_.comments.emplace_back(
          "A file is hidden until it is whole, where Flume marked its name as in use.");
    }
  }

  void add_partition(const FlumePath& path, Part& bolt) const {
    Setting partition = map_at(path_, "partition", {text_at(path_, "type", "template")});
    if (!path.partition.empty()) partition.items.push_back(text_at(path_, "path", path.partition));
    const std::size_t plain_size = partition.items.size();
    if (path.prefix_varies) partition.items.push_back(text_at(prefix_, "file_prefix", path.file_prefix));
    if (path.uses_time && round_) partition.items.push_back(round_);
    if (path.uses_fields) partition.items.push_back(text_at(path_, "escape", "none"));
    if (partition.items.size() > plain_size) {
      bolt.add(partition);
    } else if (!path.partition.empty()) {
      bolt.add(text_at(path_, "partition", path.partition));
    }
  }

  // Null if nothing sets it.
  static const Header* timestamp_of(const Flow& flow) {
    const auto found = flow.headers.find("timestamp");
    return found == flow.headers.end() ? nullptr : &found->second;
  }

  void add_time(const Flow& flow, Part& bolt) const {
    const Setting zone =
        zone_ ? text_at(zone_, "time_zone", zone_name(zone_)) : default_zone(agent_.request, path_, draft_);
    bolt.add(zone);
    const Header* header = timestamp_of(flow);
    if (by_arrival_ || flow.from.empty() || (header != nullptr && header->kind == Header::Kind::arrival)) {
      bolt.add("time", "arrival");
    } else if (header == nullptr || header->kind == Header::Kind::constant) {
      path_.refuse(
          fmt::format("has time escapes, but nothing gives the events of '{}' a time, so Flume fails too; "
                      "set hdfs.useLocalTimeStamp = true",
                      flow.from));
    } else if (header->text == "timestamp") {
      bolt.add("time", "source", "The Kafka record's timestamp");
      if (!agent_.request.flume_version) {
        draft_.check(
            path_,
            "Folders follow each Kafka record's timestamp, as in Flume 1.11. Older versions took the time "
            "of arrival: for those, import again with --flume-version");
      }
    } else {
      const std::string& format = header->time_format;
      if (!format.empty() && format.find("%z") == std::string::npos && zone_ &&
          default_zone(agent_.request, path_, draft_).value != zone.value)
        zone_.refuse("differs from the zone in which the extracted times were read, and a sink has only one");
      bolt.add(map_at(path_, "time",
                      {text_at(path_, "field", header->text),
                       text_at(path_, "format", format.empty() ? "epoch_millis" : format)}),
               "A record with no such time goes to the dead letters");
    }
  }

  // The key is the timestamp header, or else the time of writing.
  void add_sequence_format(const Flow& flow, Part& bolt) const {
    const Setting& origin = sink_.origin();
    Setting format = map_at(origin, "format", {text_at(origin, "type", "sequence"), sequence_value_});
    const Header* header = timestamp_of(flow);
    if (header != nullptr && (header->kind == Header::Kind::constant || !header->time_format.empty()))
      origin.refuse(
          "a SequenceFile's keys would be the timestamp header, which cannot be translated; use a "
          "DataStream");
    if (header == nullptr || header->kind == Header::Kind::arrival) {
      if (flow.from_kafka)
        draft_.check(origin, "The SequenceFiles' keys are now Kafka's timestamps, not times of arrival");
    } else if (header->text != "timestamp") {
      format.items.push_back(text_at(origin, "key", header->text));
      format.items.push_back(text_at(origin, "key_writable", "long"));
    }
    bolt.add(format, "Each key is a time in milliseconds");
  }

  Section& sink_;
  Agent& agent_;
  Draft& draft_;
  const Setting path_;
  const Setting prefix_;
  const Setting suffix_;
  const Setting zone_;
  const bool by_arrival_;
  Setting round_;
  Setting sequence_value_;  // Absent for the other file types.
  bool compresses_ = false;
  std::string extension_;
  // The options that are the same for every flow.
  Part login_;
  Part rest_{.origin = sink_.origin()};
};

}  // namespace

std::vector<Part> translate_hdfs_sink(Section& sink, const std::vector<Flow>& flows, Agent& agent) {
  const HdfsSink hdfs(sink, agent);
  std::vector<Part> bolts;
  std::vector<std::vector<std::string>> inputs;
  for (const Flow& flow : flows) {
    Part bolt = hdfs.bolt_for(flow);
    const std::size_t at = std::ranges::find(bolts, written(bolt.options()),
                                             [](const Part& other) { return written(other.options()); }) -
                           bolts.begin();
    if (at == bolts.size()) bolts.push_back(std::move(bolt));
    inputs.resize(bolts.size());
    inputs[at].push_back(flow.from);
  }
  const Setting& origin = sink.origin();
  for (std::size_t at = 0; at < bolts.size(); ++at) {
    Part& bolt = bolts[at];
    bolt.name = bolts.size() == 1 ? sink.name() : sink.name() + '-' + inputs[at].front();
    const Setting input = inputs[at].size() == 1 ? text_at(origin, "input", inputs[at][0])
                                                 : list_at(origin, "input", inputs[at]);
    bolt.lines.insert(bolt.lines.begin(), {{text_at(origin, "type", "files")}, {input}});
  }
  return bolts;
}

}  // namespace outfall::importing
