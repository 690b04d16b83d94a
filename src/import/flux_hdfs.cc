#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "import/flux_file.h"
#include "import/java.h"

namespace outfall::importing {
namespace {

// The argument of the last call of each method. Refuses all other methods.
std::map<std::string, Setting> arguments_of(const FluxObject& object,
                                            const std::vector<std::string>& methods) {
  std::map<std::string, Setting> arguments;
  for (const FluxObject::Call& call : object.calls()) {
    if (std::ranges::count(methods, call.name.text()) == 0) call.refuse_unknown();
    arguments[call.name.value] = call.argument();
  }
  return arguments;
}

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
}

class HdfsBolt {
 public:
  HdfsBolt(const FluxObject& bolt, const Setting& config, const Request& request, Part& part, Draft& draft)
      : bolt_(bolt),
        config_(config),
        request_(request),
        part_(part),
        draft_(draft),
        is_sequence_(bolt.is("hdfs.bolt.SequenceFileBolt")) {}

  void translate(const std::vector<std::string>& fields) {
    for (const FluxObject::Call& call : bolt_.calls()) draft_.attempt([&] { read(call); });
    draft_.attempt([&] { add_place(policy("withFileNameFormat")); });
    add_login();
    draft_.attempt([&] {
      is_sequence_ ? add_sequence_format(policy("withSequenceFormat"))
                   : add_format(policy("withRecordFormat"), fields);
    });
    draft_.attempt([&] { add_rotation(policy("withRotationPolicy")); });
    draft_.attempt([&] { add_sync(policy("withSyncPolicy")); });
    draft_.attempt([&] { add_actions(); });
    part_.note_dropped(dropped_);
  }

 private:
  void read(const FluxObject::Call& call) {
    static const std::vector<std::string> known{"withFsUrl",
                                                "withConfigKey",
                                                "withFileNameFormat",
                                                "withRecordFormat",
                                                "withSequenceFormat",
                                                "withRotationPolicy",
                                                "withSyncPolicy",
                                                "withCompressionType",
                                                "withCompressionCodec",
                                                "withTickTupleIntervalSeconds"};
    if (std::ranges::count(known, call.name.text()) > 0) {
      given_[call.name.value] = call.argument();
    } else if (call.is("addRotationAction")) {
      actions_.push_back(call.argument());
    } else if (call.is("withRetryCount") || call.is("withMaxOpenFiles")) {
      dropped_.push_back(call.name.value);
    } else if (call.is("withPartitioner")) {
      const FluxObject partitioner = bolt_.referred_to(call.argument());
      if (!partitioner.is("hdfs.common.NullPartitioner"))
        partitioner.origin().refuse(
            "a partitioner is Java code, which cannot be translated; take it out, and give the bolt a "
            "`partition`");
    } else {
      call.refuse_unknown();
    }
  }

  const Setting& required(const std::string& method) {
    if (!given_[method]) bolt_.origin().refuse(fmt::format("has no {}, which Storm needs too", method));
    return given_[method];
  }

  FluxObject policy(const std::string& method) { return bolt_.referred_to(required(method)); }

  Setting url_of(const Setting& path, std::string key, bool keeps_base_path) {
    std::string base = required("withFsUrl").text();
    const std::size_t scheme = base.find("://");
    if (!keeps_base_path && scheme != std::string::npos)
      base.resize(std::min(base.find('/', scheme + 3), base.size()));
    // Storm puts nothing between the two, so a variable brings its own slash. A second one does no harm.
    if (path.text().starts_with("${")) base += '/';
    if (base.ends_with('/') && !base.ends_with("//") && path.value.starts_with('/')) base.pop_back();
    return hadoop_url(required("withFsUrl"), std::move(key), base + path.value, draft_);
  }

  void add_place(const FluxObject& format) {
    const bool is_simple = format.is("hdfs.bolt.format.SimpleFileNameFormat");
    if (!is_simple && !format.is("hdfs.bolt.format.DefaultFileNameFormat"))
      format.refuse_class("DefaultFileNameFormat and SimpleFileNameFormat");
    auto given = arguments_of(format, {"withPath", is_simple ? "withName" : "withPrefix",
                                       is_simple ? "withTimeFormat" : "withExtension"});
    const auto value = [&](const char* method, const char* fallback) {
      return given[method] ? given[method] : text_at(format.origin(), method, fallback);
    };
    const auto literal = [&](const char* method, const char* fallback) {
      return literal_in_template(value(method, fallback), value(method, fallback).text());
    };
    draft_.attempt([&] { part_.add(url_of(value("withPath", "/storm"), "url", true)); });
    const std::string component = literal_in_template(bolt_["id"], bolt_["id"].text());
    if (!is_simple) {
      part_.add(text_at(format.origin(), "file_name",
                        literal("withPrefix", "") + component + "-{task}-{rotation}-{timestamp}" +
                            literal("withExtension", ".txt")));
      return;
    }
    std::string name = literal("withName", "$TIME.$NUM.txt");
    const bool has_time = name.find("$TIME") != std::string::npos;
    const bool has_task = name.find("$TASK") != std::string::npos;
    replace_all(name, "$TIME", time_escapes(value("withTimeFormat", "yyyyMMddHHmmss"), false));
    replace_all(name, "$NUM", has_task ? "{rotation}" : "{sequence}");
    replace_all(name, "$TASK", "{task}");
    replace_all(name, "$HOST", "{host}");
    replace_all(name, "$COMPONENT", component);
    part_.add(text_at(value("withName", ""), "file_name", name),
              has_task ? "" : "One count for all tasks, so that no two names are the same");
    if (has_time) part_.add(zone(format.origin()));
  }

  Setting zone(const Setting& user) {
    constexpr std::string_view flag = "-Duser.timezone=";
    const Setting& options = config_["topology.worker.childopts"];
    const std::string text = join(options.texts(), " ");
    const std::size_t at = text.find(flag);
    if (at == std::string::npos) return default_zone(request_, user, draft_);
    return text_at(options, "time_zone",
                   zone_name(text_at(options, "", split(text.substr(at + flag.size()), ' ').front())));
  }

  void add_login() {
    const Setting& key = given_["withConfigKey"];
    const Setting& hadoop = config_[key.value];
    const Setting& principal = config_["hdfs.kerberos.principal"];
    const Setting& keytab = config_["hdfs.keytab.file"];
    if (principal && keytab)
      part_.add(map_at(
          principal, "kerberos",
          {text_at(principal, "principal", principal.value), text_at(keytab, "keytab", keytab.value)}));
    std::vector<std::string> names;
    names.reserve(hadoop.items.size());
    for (const Setting& entry : hadoop.items) names.push_back(entry.key);
    if (!names.empty())
      draft_.check(hadoop, "Outfall reads Hadoop's settings from HADOOP_CONF_DIR. Put these there: " +
                               join(names, ", "));
  }

  void add_format(const FluxObject& format, std::vector<std::string> fields) {
    if (!format.is("hdfs.bolt.format.DelimitedRecordFormat")) format.refuse_class("DelimitedRecordFormat");
    auto given = arguments_of(format, {"withFields", "withFieldDelimiter", "withRecordDelimiter"});
    const Setting& origin = format.origin();
    Setting options = map_at(origin, "format", {text_at(origin, "type", "delimited")});
    if (given["withFields"]) fields = format.fields_in(given["withFields"]);
    if (!fields.empty()) options.items.push_back(list_at(origin, "fields", fields));
    for (const auto& [method, key] : {std::pair("withFieldDelimiter", "delimiter"),
                                      std::pair("withRecordDelimiter", "record_delimiter")}) {
      const Setting& delimiter = given[method];
      if (delimiter.is("tab") || delimiter.is("\\t") || delimiter.is("\\n") || delimiter.is("\\r\\n"))
        delimiter.refuse(
            "Storm wrote these very characters, which Outfall would take for a tab or a line break");
      if (delimiter) options.items.push_back(text_at(delimiter, key, delimiter.text()));
    }
    options.items.push_back(text_at(origin, "escape", "none"));
    options.items.push_back(text_at(origin, "null_text", "null"));
    part_.add(options, "As Storm, it escapes nothing");
  }

  void add_sequence_format(const FluxObject& format) {
    if (!format.is("hdfs.bolt.format.DefaultSequenceFormat")) format.refuse_class("DefaultSequenceFormat");
    const FluxObject::Call creation = format.creation();
    const Setting& origin = format.origin();
    Setting options =
        map_at(origin, "format",
               {text_at(origin, "type", "sequence"), text_at(origin, "key", creation.argument(0).text()),
                text_at(origin, "key_writable", "long"),
                text_at(origin, "value", creation.argument(1).text()), text_at(origin, "writable", "text")});
    const Setting& type = given_["withCompressionType"];
    const std::size_t compression = type ? type.choice({"RECORD", "BLOCK", "NONE"}) : 0;
    if (compression < 2)
      options.items.push_back(text_at(origin, "compression", compression == 0 ? "record" : "block"));
    part_.add(options);
    const Setting& codec = given_["withCompressionCodec"];
    if (compression < 2)
      part_.add(codec ? text_at(codec, "codec", codec_name(codec)) : text_at(origin, "codec", "deflate"));
  }

  // A policy's count and unit, as one amount.
  static Setting amount(const FluxObject& policy, std::string key, const std::vector<std::string>& units) {
    const FluxObject::Call creation = policy.creation();
    const std::string& unit = units[creation.argument(1).choice(units)];
    std::string count = creation.argument(0).text();
    if (count.ends_with(".0")) count.resize(count.size() - 2);
    return text_at(creation.argument(0), std::move(key),
                   count + (unit.size() == 2 ? unit : lower_case(unit.substr(0, 1))));
  }

  void add_rotation(const FluxObject& rotation) {
    const Setting& origin = rotation.origin();
    if (rotation.is("hdfs.bolt.rotation.FileSizeRotationPolicy")) {
      part_.add(map_at(origin, "rotate", {amount(rotation, "size", {"KB", "MB", "GB", "TB"})}));
    } else if (rotation.is("hdfs.bolt.rotation.TimedRotationPolicy")) {
      part_.add(
          map_at(origin, "rotate", {amount(rotation, "every", {"SECONDS", "MINUTES", "HOURS", "DAYS"})}));
    } else if (rotation.is("hdfs.bolt.rotation.NoRotationPolicy")) {
      part_.add("rotate", "never");
    } else {
      rotation.refuse_class("FileSizeRotationPolicy, TimedRotationPolicy and NoRotationPolicy");
    }
  }

  void add_sync(const FluxObject& sync) {
    if (!sync.is("hdfs.bolt.sync.CountSyncPolicy")) sync.refuse_class("CountSyncPolicy");
    const Setting count = sync.creation().argument();
    const Setting& tick = given_["withTickTupleIntervalSeconds"];
    Setting options = map_at(count, "sync", {text_at(count, "records", count.text())});
    if (!tick.is("0"))
      options.items.push_back(tick ? text_at(tick, "every", tick.text() + 's')
                                   : text_at(count, "every", "15s"));
    options.items.push_back(text_at(count, "mode", "hsync"));
    if (given_["withFsUrl"].value.find("webhdfs://") <= 1)
      return draft_.check(count, "WebHDFS cannot sync, so a file shows only once it is rotated");
    part_.add(options, "A file has its final name while it grows");
  }

  void add_actions() {
    Setting actions = list_at(bolt_.origin(), "on_rotate", {});
    for (const Setting& reference : actions_) {
      const FluxObject action = bolt_.referred_to(reference);
      if (!action.is("hdfs.common.rotation.MoveFileAction")) action.refuse_class("MoveFileAction");
      const Setting to = arguments_of(action, {"toDestination"})["toDestination"];
      if (!to) action.origin().refuse("has no toDestination, which Storm needs too");
      const bool is_url = to.text().find(":/") != std::string::npos;
      if (!is_url && !to.value.starts_with('/') && !to.value.starts_with("${"))
        to.refuse("is relative to a user's home in HDFS; write the whole path");
      actions.items.push_back(
          map_at(to, "on_rotate", {is_url ? text_at(to, "move", to.value) : url_of(to, "move", false)}));
    }
    if (!actions.items.empty()) part_.add(actions);
  }

  const FluxObject& bolt_;
  const Setting& config_;
  const Request& request_;
  Part& part_;
  Draft& draft_;
  const bool is_sequence_;
  std::map<std::string, Setting> given_;  // By method.
  std::vector<Setting> actions_;
  std::vector<std::string> dropped_;
};

}  // namespace

void translate_hdfs_bolt(const FluxObject& bolt, const Setting& config,
                         const std::vector<std::string>& fields, const Request& request, Part& part,
                         Draft& draft) {
  HdfsBolt(bolt, config, request, part, draft).translate(fields);
}

}  // namespace outfall::importing
