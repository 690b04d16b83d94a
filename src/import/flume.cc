#include "import/flume.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/host.h"
#include "base/text.h"
#include "config/secrets.h"
#include "import/flume_agent.h"
#include "import/properties.h"

namespace outfall::importing {
namespace {

// Flume fills in ${NAME} from other properties, and ${env:NAME} or, if told to, ${NAME} from the environment.
std::string fill_in(const Setting& property, const Setting& all, const Request& request) {
  std::string out;
  std::string_view rest = property.value;
  for (std::size_t start = 0; (start = rest.find("${")) != std::string::npos;) {
    const std::size_t end = rest.find('}', start);
    if (end == std::string::npos) break;
    const std::string inside(rest.substr(start + 2, end - start - 2));
    out += rest.substr(0, start);
    rest.remove_prefix(end + 1);
    const std::size_t dash = inside.find(":-");
    const std::string whole = inside.substr(0, dash);
    const bool has_lookup = whole.starts_with("env:") || whole.starts_with("sys:");
    const std::string name = whole.substr(has_lookup ? 4 : 0);
    if (request.values.contains(name) && !looks_secret(name)) {
      out += request.values.at(name);
    } else if (!has_lookup && all[name] && !looks_secret(name)) {
      out += trim(all[name].value);
    } else if (dash != std::string::npos && !looks_secret(property.key)) {
      property.refuse(fmt::format("a variable cannot have a default; give it with --set {}=VALUE", name));
    } else {
      out += whole.starts_with("sys:") ? "${" + name + '}' : "${env:" + name + '}';
    }
  }
  return out.append(rest);
}

Setting read_properties(const Request& request, std::string_view text, Draft& draft) {
  const Setting given = parse_properties(text, request.file);
  Setting all = map_at(given, "", {});
  for (Setting property : given.items) {
    if (property.value.find("${") != std::string::npos)
      draft.attempt([&] { property.value = fill_in(property, given, request); });
    property.value = std::string(trim(property.value));
    if (!property.value.empty()) all.items.push_back(std::move(property));
  }
  return all;
}

std::vector<std::string> agents_in(const Setting& properties) {
  std::vector<std::string> names;
  for (const Setting& property : properties.items) {
    const std::vector<std::string> parts = split(property.key, '.');
    const bool is_list =
        parts.size() == 2 && (parts[1] == "sources" || parts[1] == "channels" || parts[1] == "sinks");
    if (is_list && std::ranges::count(names, parts[0]) == 0) names.push_back(parts[0]);
  }
  if (names.empty())
    properties.refuse(
        "is neither a Flume agent's properties, with AGENT.sources, nor a Flux file, with spouts");
  return names;
}

bool is_hdfs(const Section& sink) { return sink.is("hdfs", "sink.hdfs.HDFSEventSink"); }
bool is_kafka(const Section& channel) { return channel.is("", "channel.kafka.KafkaChannel"); }

class AgentTranslation {
 public:
  AgentTranslation(Section& keys, Agent agent)
      : agent_(std::move(agent)),
        draft_(agent_.draft),
        sources_(keys.listed("sources")),
        channels_(keys.listed("channels")),
        sinks_(keys.listed("sinks")) {
    for (Section& group : keys.listed("sinkgroups")) read_sink_group(group);
    if (const Setting filters = keys.take("configfilters"))
      draft_.refuse(filters, "cannot be translated; write each secret as ${env:NAME}");
    for (const Section& sink : sinks_) agent_.read_headers.merge(headers_read_by(sink));
    for (const Section& source : sources_) agent_.read_headers.insert(source.rest()["selector.header"].value);
  }

  void run() {
    std::set<std::string> kafka_sources;
    for (Section& source : sources_) {
      if (source.is("", "source.kafka.KafkaSource") && !kafka_sources.insert(sorted_keys(source)).second) {
        draft_.top.comments.push_back(
            fmt::format("The source '{}' is left out: it only shared the work of its twin.", source.name()));
      } else {
        add_source(source);
      }
    }
    std::map<std::string, std::vector<Section*>> readers;
    for (Section& sink : sinks_) {
      draft_.attempt([&] {
        const Setting channel = sink.require("channel");
        require_channel(channel, channel.value);
        if (!spare_sinks_.contains(sink.name())) readers[channel.value].push_back(&sink);
      });
    }
    for (Section& channel : channels_) add_channel(channel, readers[channel.name()]);
  }

 private:
  static std::string sorted_keys(const Section& section) {
    Setting keys = section.rest();
    std::ranges::sort(keys.items, {}, &Setting::key);
    return written(keys);
  }

  void require_channel(const Setting& list, const std::string& name) const {
    if (std::ranges::count(channels_, name, &Section::name) == 0)
      list.refuse(fmt::format("the agent lists no channel '{}'", name));
  }

  void read_sink_group(Section& group) {
    const std::vector<std::string> members = words_in(group.take("sinks").value);
    Section processor = group.section("processor", group.name(), group.origin());
    if (!processor.is("failover", "sink.FailoverSinkProcessor") || members.empty()) return;
    std::map<std::int64_t, std::string> by_priority;
    for (const std::string& name : members)
      by_priority.emplace(processor.number("priority." + name, -1 - std::ssize(by_priority)), name);
    const std::string& first = by_priority.rbegin()->second;
    std::ranges::copy_if(members, std::inserter(spare_sinks_, spare_sinks_.end()),
                         [&](const std::string& name) { return name != first; });
    draft_.check(processor.origin(),
                 fmt::format("Of a failover group only '{}' is kept: Outfall waits out an outage", first));
  }

  void add_source(Section& source) {
    std::vector<std::string> channels;
    draft_.attempt([&] {
      const Setting list = source.require("channels");
      channels = words_in(list.value);
      for (const std::string& name : channels) require_channel(list, name);
    });
    const std::vector<Section> interceptors = source.listed("interceptors");
    const Section selector = source.section("selector", source.name(), source.origin());
    const std::size_t errors_before = draft_.errors.size();
    std::vector<Flow> flows{{}};
    draft_.attempt([&] { flows = translate_source(source, agent_); });
    filled_.insert(channels.begin(), channels.end());
    for (Flow& flow : flows) {
      for (const Section& interceptor : interceptors)
        draft_.attempt([&] { apply_interceptor(interceptor, flow, agent_); });
      draft_.attempt([&] {
        for (auto& [channel, selected] : apply_selector(selector, channels, flow, agent_))
          flows_[channel].push_back(selected);
      });
    }
    // What is not known of its events must not be held against the sinks.
    if (draft_.errors.size() == errors_before) return;
    for (const std::string& channel : channels) flows_[channel] = {{}};
  }

  void add_channel(Section& channel, const std::vector<Section*>& sinks) {
    std::vector<Flow>& flows = flows_[channel.name()];
    const bool is_filled = filled_.contains(channel.name());
    if (sinks.empty()) {
      if (is_filled) {
        draft_.refuse(channel.origin(),
                      fmt::format("no sink reads '{}'; only what ends in an HDFS sink can be translated",
                                  channel.name()));
      }
      return;
    }
    if (!is_filled && is_kafka(channel)) {
      flows = {{}};
      draft_.attempt([&] { flows = {translate_kafka_channel(channel, agent_)}; });
    } else if (is_filled) {
      drop_channel(channel, flows);
    }
    add_sinks(sinks, flows);
  }

  void drop_channel(Section& channel, std::vector<Flow>& flows) {
    std::vector<std::string> keys;
    for (const Setting& entry : channel.rest().items) keys.push_back(entry.key);
    draft_.top.comments.push_back(fmt::format("The channel '{}' is dropped{}: records wait in their source.",
                                              channel.name(),
                                              keys.empty() ? "" : ", with its " + join(keys, ", ")));
    draft_.check(
        {},
        "Let the agent empty its channels, and then stop it. Its sources count an event as done once a "
        "channel has it, so one that is left there never lands");
    if (!is_kafka(channel)) return;
    draft_.check(channel.origin(),
                 fmt::format("The topic of the Kafka channel '{}' is neither written nor read any more",
                             channel.name()));
    if (channel.flag("parseAsFlumeEvent", true)) return;
    // Only the body and the key get through.
    for (Flow& flow : flows)
      std::erase_if(flow.headers, [](const auto& header) { return header.first != "key"; });
  }

  // The sinks of one channel share its events out.
  void add_sinks(const std::vector<Section*>& sinks, const std::vector<Flow>& flows) {
    const auto without_names = [](const std::vector<Part>& bolts) {
      std::string text;
      for (const Part& bolt : bolts) {
        for (const char* key : {"input", "url", "partition", "time", "time_zone", "format", "codec"})
          text += written(bolt[key]);
      }
      return text;
    };
    bool first_is_known = false;
    std::string first_output;
    for (Section* sink : sinks) {
      std::vector<Part> bolts;
      if (!draft_.attempt([&] { bolts = translate_sink(*sink, flows); })) continue;
      if (sink == sinks.front()) {
        first_is_known = true;
        first_output = without_names(bolts);
        for (Part& bolt : bolts) {
          bolt.name = draft_.free_name(bolt.name);
          draft_.bolts.push_back(std::move(bolt));
        }
      } else if (without_names(bolts) == first_output) {
        draft_.check(
            sink->origin(),
            fmt::format("The sink '{}' shared the work of '{}', whose names and rolling all files now have",
                        sink->name(), sinks.front()->name()));
      } else if (first_is_known) {
        draft_.refuse(sink->origin(),
                      fmt::format("shares its channel with '{}', so each event went to only one of the two, "
                                  "by chance; keep one, or give each a channel",
                                  sinks.front()->name()));
      }
    }
  }

  std::vector<Part> translate_sink(Section& sink, const std::vector<Flow>& flows) {
    if (!sink.origin()) sink.require("type");
    if (!is_hdfs(sink) && !sink.is("logger", "sink.LoggerSink") && !sink.is("null", "sink.NullSink"))
      sink.origin().refuse(
          fmt::format("the sink '{}' cannot be translated; only the HDFS sink can", sink.origin().value));
    if (is_hdfs(sink) && !flows.empty()) return translate_hdfs_sink(sink, flows, agent_);
    draft_.check(sink.origin(), fmt::format("The sink '{}' is left out, as it {}", sink.name(),
                                            is_hdfs(sink) ? "gets no events" : "stores nothing"));
    return {};
  }

  Agent agent_;
  Draft& draft_;
  std::vector<Section> sources_;
  std::vector<Section> channels_;
  std::vector<Section> sinks_;
  std::set<std::string> spare_sinks_;
  std::set<std::string> filled_;                    // The channels that a source names.
  std::map<std::string, std::vector<Flow>> flows_;  // By channel.
};

// What led only to a sink that is left out.
void drop_unread_parts(Draft& draft) {
  std::set<std::string> read;
  const auto is_unread = [&](const Part& part) { return !read.contains(part.name); };
  // A bolt comes after its inputs.
  for (std::size_t at = draft.bolts.size(); at-- > 0;) {
    const Part& bolt = draft.bolts[at];
    if (bolt["type"].is("files")) read.insert(bolt.name);
    if (is_unread(bolt)) continue;
    for (const std::string& input : bolt["input"].texts()) read.insert(input);
  }
  for (const Part& spout : draft.spouts) {
    if (is_unread(spout))
      draft.check(spout.origin,
                  fmt::format("The source '{}' is left out, as none of its events reach HDFS", spout.name));
  }
  std::erase_if(draft.spouts, is_unread);
  std::erase_if(draft.bolts, is_unread);
}

// Agents are mostly called a1, and a ledger is found by its name. Each machine's files need one of their own.
std::string topology_name(const Request& request, const std::string& agent, const Draft& draft) {
  const std::string file = request.file.substr(request.file.rfind('/') + 1);
  const std::string stem = file.substr(0, file.rfind('.'));
  const bool is_local =
      std::ranges::any_of(draft.spouts, [](const Part& spout) { return spout["type"].is("files"); });
  return as_name((is_local ? host_name() + '-' : "") + (stem == agent ? agent : stem + '-' + agent));
}

}  // namespace

void translate_flume(const Request& request, std::string_view text, const Registry& registry, Draft& draft) {
  if (request.filter) request.filter.refuse("is for a Flux file");
  const Setting properties = read_properties(request, text, draft);
  const std::vector<std::string> agents = agents_in(properties);
  if (!request.agent && agents.size() > 1)
    properties.refuse(fmt::format("has the agents {}; choose one with --agent", join(agents, ", ")));
  const std::string name = request.agent ? request.agent.text() : agents.front();
  if (std::ranges::count(agents, name) == 0)
    request.agent.refuse(fmt::format("the file has no agent '{}'; {}", name, suggest(name, agents)));

  Section file("", properties, draft);
  Section keys = file.section(name, name, properties);
  for (const std::string& other : agents) file.take_below(other);
  draft.top.comments.push_back(fmt::format("Imported from the Flume agent '{}' in {}.", name, request.file));
  AgentTranslation(keys, {request, registry, draft}).run();

  std::vector<std::string> unused;
  for (const Section* section : {&keys, &file}) {
    for (const Setting& entry : section->rest().items) unused.push_back(std::to_string(line_of(entry)));
  }
  if (!unused.empty())
    draft.check({}, "These lines belong to nothing that the agent lists, so Flume ignored them: " +
                        join(unused, ", "));
  if (draft.errors.empty()) drop_unread_parts(draft);
  if (draft.errors.empty() && draft.bolts.empty())
    draft.refuse(keys.origin(),
                 "no events of this agent reach an HDFS sink, so there is nothing to translate");
  draft.top.add("name", topology_name(request, name, draft), "Names the ledger: keep it");
}

}  // namespace outfall::importing
