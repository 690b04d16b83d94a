#include "import/flux.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "import/flux_file.h"

namespace outfall::importing {
namespace {

bool is_shell(const FluxObject& object) {
  return object.is("flux.wrappers.bolts.FluxShellBolt") || object.is("flux.wrappers.spouts.FluxShellSpout");
}

bool is_storms_own(std::string_view key) {
  return std::ranges::any_of(
             std::array{"topology.", "storm.", "worker.", "nimbus.", "supervisor.", "hdfs.", "task."},
             [&](const char* start) { return key.starts_with(start); }) &&
         key != "topology.tick.tuple.freq.secs";
}

class FluxTranslation {
 public:
  FluxTranslation(const Request& request, std::string_view text, Draft& draft)
      : request_(request), draft_(draft), file_(request, text, draft) {}

  void run() {
    draft_.top.comments.push_back(fmt::format("Imported from the Flux file {}.", request_.file));
    const std::string name = file_.name ? name_in(file_.name) : "topology";
    draft_.top.add("name", name, "Names the ledger: keep it");
    for (const Setting& stream : file_.streams) draft_.attempt([&] { read_stream(stream); });
    for (const Setting& spout : file_.spouts.items) draft_.attempt([&] { add_spout({spout, file_}); });
    for (const Setting& bolt : file_.bolts.items) draft_.attempt([&] { add_bolt({bolt, file_}); });
    if (std::ranges::none_of(draft_.bolts, [](const Part& bolt) { return bolt["type"].is("files"); }))
      draft_.top.add("state", ".outfall/" + name, "The ledger, here on the local disk");
    draft_.attempt([&] { add_config(); });
    if (draft_.errors.empty() && draft_.bolts.empty())
      draft_.refuse(draft_.top.origin, "has no bolt that does anything, so there is nothing to translate");
  }

 private:
  static std::string name_in(const Setting& given) {
    return given.text().find("${") == std::string::npos ? as_name(given.value) : given.value;
  }

  void read_stream(const Setting& stream) {
    if (!stream["from"] || !stream["to"] || !stream["grouping"]["type"])
      stream.refuse("a stream needs from, to and a grouping with a type");
    const Setting& from = stream["from"];
    const Setting& to = stream["to"];
    if (!file_.spouts[from.text()] && !file_.bolts[from.value])
      from.refuse(fmt::format("there is no spout or bolt '{}'", from.value));
    if (!file_.bolts[to.text()]) to.refuse(fmt::format("there is no bolt '{}'", to.value));
    Setting& input =
        inputs_[to.value].emplace_back(map_at(from, "input", {text_at(from, "from", as_name(from.value))}));
    if (is_shell({file_.bolts[to.value], file_})) read_by_shell_.insert(from.value);

    const Setting& grouping = stream["grouping"];
    const Setting& id = grouping["streamId"];
    if (id && !id.is("default")) input.items.push_back(text_at(id, "stream", id.text()));
    std::string type = lower_case(grouping["type"].text());
    std::ignore = grouping["type"].choice(
        {"SHUFFLE", "NONE", "LOCAL_OR_SHUFFLE", "FIELDS", "ALL", "GLOBAL", "DIRECT", "CUSTOM"});
    std::vector<std::string> fields = grouping["args"].texts();
    if (type == "custom") {
      if (!grouping["customClass"]["className"]) grouping.refuse("needs a customClass with a className");
      const FluxObject custom(grouping["customClass"], file_);
      if (!custom.is("grouping.PartialKeyGrouping"))
        custom.refuse_class("own groupings and PartialKeyGrouping");
      type = "partial_key";
      fields = custom.fields_in(custom.creation().argument());
    }
    if (type != "shuffle" && type != "none")
      input.items.push_back(text_at(grouping["type"], "grouping", type));
    if (type == "fields" || type == "partial_key")
      input.items.push_back(list_at(grouping["type"], "fields", fields));
    if (type == "direct") direct_.emplace(from.value, id ? id.value : "default");
  }

  static Part part_for(const FluxObject& object) {
    Part part{.name = as_name(object["id"].text()), .origin = object.origin()};
    std::vector<std::string> dropped;
    for (const char* key : {"onHeapMemoryLoad", "offHeapMemoryLoad", "cpuLoad"}) {
      if (object[key]) dropped.emplace_back(key);
    }
    part.note_dropped(dropped);
    return part;
  }

  static void add_parallelism(const FluxObject& object, Part& part) {
    const Setting& tasks = object["numTasks"] ? object["numTasks"] : object["parallelism"];
    part.add(tasks ? text_at(tasks, "parallelism", tasks.text()) : text_at(part.origin, "parallelism", "1"));
  }

  void add_spout(const FluxObject& spout) {
    Part part = part_for(spout);
    if (spout.is("flux.wrappers.spouts.FluxShellSpout")) {
      part.add("type", "shell");
      add_parallelism(spout, part);
      add_shell_options(spout, part);
      if (const Setting& limit = file_.config["topology.max.spout.pending"])
        part.add(text_at(limit, "max_pending", limit.text()));
    } else if (spout.is("kafka.spout.KafkaSpout")) {
      const std::vector<std::string> fields = translate_kafka_spout(spout, part, draft_);
      if (spout["parallelism"] || spout["numTasks"]) add_parallelism(spout, part);
      kafka_fields_[part.name] = fields;
      if (read_by_shell_.contains(spout["id"].value)) {
        Part& select = draft_.bolts.emplace_back(
            Part{part.name, part.origin, {"Gives a child the fields of Storm's spout, in their order."}});
        part.name += "-records";
        select.add("type", "select").add("input", part.name).add(list_at(part.origin, "fields", fields));
      }
    } else if (spout.is("kafka.KafkaSpout") || spout.origin().is("storm.kafka.KafkaSpout")) {
      spout.origin().refuse(
          "this old spout keeps its offsets in ZooKeeper, where Outfall cannot take them over; write "
          "it as org.apache.storm.kafka.spout.KafkaSpout, and copy the offsets to its group");
    } else {
      spout.refuse_class("KafkaSpout and FluxShellSpout");
    }
    draft_.spouts.push_back(std::move(part));
  }

  void add_bolt(const FluxObject& bolt) {
    const std::vector<Setting>& inputs = inputs_[bolt["id"].value];
    if (inputs.empty() || bolt.is("flux.wrappers.bolts.LogInfoBolt")) {
      return draft_.check(bolt.origin(),
                          fmt::format("The bolt '{}' is left out, as {}", bolt["id"].value,
                                      inputs.empty() ? "no stream leads to it" : "it only logs its tuples"));
    }
    const bool writes = bolt.is("hdfs.bolt.HdfsBolt") || bolt.is("hdfs.bolt.SequenceFileBolt");
    if (!writes && !bolt.is("flux.wrappers.bolts.FluxShellBolt"))
      bolt.refuse_class("HdfsBolt, SequenceFileBolt and FluxShellBolt");
    Part part = part_for(bolt);
    part.add("type", writes ? "files" : "shell");
    Setting list = list_at(inputs.front(), "input", {});
    std::vector<std::string> fields;
    for (const Setting& input : inputs) {
      list.items.push_back(input.items.size() == 1 ? text_at(input, "input", input["from"].value) : input);
      if (kafka_fields_.contains(input["from"].value)) fields = kafka_fields_[input["from"].value];
    }
    part.add(inputs.size() == 1 ? list.items.front() : list);
    add_parallelism(bolt, part);
    writes ? translate_hdfs_bolt(bolt, file_.config, fields, request_, part, draft_)
           : add_shell_options(bolt, part);
    draft_.bolts.push_back(std::move(part));
  }

  void add_shell_options(const FluxObject& shell, Part& part) {
    const FluxObject::Call creation = shell.creation();
    part.add(private_copy(list_at(creation.argument(), "command", creation.argument().texts())));
    draft_.check({},
                 "A shell component runs in the topology file's folder: put the jar's `resources` there, or "
                 "set `directory`");
    std::map<std::string, std::vector<std::string>> streams;
    if (creation.arguments.size() > 1) streams["default"] = creation.argument(1).texts();
    Setting config = map_at(part.origin, "config", shell["config"].items);
    for (const FluxObject::Call& call : shell.calls()) {
      draft_.attempt([&] {
        if (call.is("setDefaultStream")) {
          streams["default"] = call.argument().texts();
        } else if (call.is("setNamedStream")) {
          streams[call.argument(0).text()] = call.argument(1).texts();
        } else if (call.is("addComponentConfig")) {
          config.items.emplace_back(call.argument(1)).key = call.argument(0).text();
        } else {
          call.refuse_unknown();
        }
      });
    }
    Setting output = map_at(part.origin, "output", {});
    for (const auto& [name, fields] : streams) {
      output.items.push_back(
          direct_.contains({shell["id"].value, name})
              ? map_at(output, name, {list_at(output, "fields", fields), text_at(output, "direct", "true")})
              : list_at(output, name, fields));
    }
    if (streams.size() == 1 && output["default"].kind == Setting::Kind::list)
      output = list_at(output, "output", streams["default"]);
    if (!streams.empty()) part.add(output);
    if (const Setting& variables = file_.config["topology.environment"])
      part.add(private_copy(map_at(variables, "env", variables.items)));
    if (const Setting& limit = file_.config["topology.subprocess.timeout.secs"])
      part.add(text_at(limit, "timeout", limit.text() + 's'));
    if (!config.items.empty()) part.add(private_copy(config));
    has_shell_ = true;
  }

  Setting private_copy(const Setting& value) {
    Setting copy = without_secrets(value);
    if (written(copy) != written(value))
      draft_.check(value, "Secrets are not copied. Set the environment variables that stand in their place");
    return copy;
  }

  void add_config() {
    Setting kept = map_at(file_.config, "config", {});
    std::vector<std::string> dropped;
    for (const Setting& entry : file_.config.items) {
      const std::string& key = entry.key;
      if (key == "topology.multilang.serializer" && !entry.value.ends_with(".JsonSerializer")) {
        draft_.refuse(entry, "shell components can speak only JSON");
      } else if (key == "topology.auto.task.hooks") {
        draft_.refuse(entry, "is Java code, which cannot be translated");
      } else if (key == "topology.auto-credentials") {
        draft_.check(entry,
                     "Nimbus no longer hands out credentials: give each files bolt `kerberos`, or run kinit");
      } else if (has_shell_ && key == "topology.message.timeout.secs") {
        draft_.top.add(text_at(entry, "message_timeout", entry.text() + 's'));
      } else if (has_shell_ && !is_storms_own(key)) {
        kept.items.push_back(entry);
      } else if (!is_translated(key)) {
        dropped.push_back(key);
      }
    }
    draft_.top.note_dropped(dropped);
    if (!kept.items.empty()) draft_.top.add(private_copy(kept));
  }

  [[nodiscard]] bool is_translated(const std::string& key) const {
    return key.starts_with("hdfs.") ||
           (has_shell_ && (key == "topology.environment" || key == "topology.subprocess.timeout.secs"));
  }

  const Request& request_;
  Draft& draft_;
  const FluxFile file_;
  std::map<std::string, std::vector<Setting>> inputs_;  // By the bolt's id.
  std::set<std::string> read_by_shell_;
  std::set<std::pair<std::string, std::string>> direct_;  // A sender's id, and its stream.
  std::map<std::string, std::vector<std::string>> kafka_fields_;
  bool has_shell_ = false;
};

}  // namespace

void translate_flux(const Request& request, std::string_view text, Draft& draft) {
  for (const Setting* flag : {&request.agent, &request.flume_version}) {
    if (*flag) flag->refuse("is for Flume's properties, and this is a Flux file");
  }
  FluxTranslation(request, text, draft).run();
}

}  // namespace outfall::importing
