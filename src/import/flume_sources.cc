#include <fmt/core.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/text.h"
#include "import/flume_agent.h"
#include "import/java.h"
#include "import/kafka_consumer.h"

namespace outfall::importing {
namespace {

Header from_field(std::string field) { return {Header::Kind::field, std::move(field)}; }

Flow add_spout(Part spout, Flow flow, Draft& draft) {
  flow.from = spout.name = draft.free_name(spout.name);
  draft.spouts.push_back(std::move(spout));
  return flow;
}

// The first of a key and its older name.
Setting either(Section& section, std::string_view key, std::string_view old_key) {
  const Setting old = section.take(old_key);
  const Setting given = section.take(key);
  return given ? given : old;
}

// Two consumers of one group share a topic, but two spouts would each read all of it.
void refuse_shared_topics(const Part& spout, const Draft& draft) {
  for (const Part& other : draft.spouts) {
    if (!other["brokers"] || written(other["start"]) != written(spout["start"])) continue;
    const auto overlap = [&](const char* key) {
      const std::vector<std::string> ours = spout[key].texts();
      const std::vector<std::string> theirs = other[key].texts();
      return std::ranges::find_first_of(ours, theirs) != ours.end();
    };
    if (overlap("brokers") && (overlap("topics") || overlap("pattern")))
      spout.origin.refuse(
          fmt::format("shares its topics and its group with '{}'; keep one of the two", other.name));
  }
}

// What a Kafka source and a Kafka channel have in common.
Part kafka_spout(Section& section, const Setting& topics, std::string_view tuning, Draft& draft) {
  Part spout{.name = section.name(), .origin = section.origin()};
  spout.add("type", "kafka");
  const Setting zookeeper = section.take("zookeeperConnect");
  if (const Setting brokers = either(section, "kafka.bootstrap.servers", "brokerList")) {
    spout.add(comma_list(brokers, "brokers")).add(topics);
  } else if (zookeeper) {
    zookeeper.refuse(
        "Outfall does not ask ZooKeeper; name the brokers in kafka.bootstrap.servers. Flume 1.6 also kept "
        "its offsets there: copy them to the group, as Flume 1.7 does at its first start");
  } else {
    section.require("kafka.bootstrap.servers");
  }
  Setting group = either(section, "kafka.consumer.group.id", "groupId");
  if (!group) group = text_at(section.origin(), "group", "flume");
  spout.add(map_at(group, "start", {text_at(group, "group", group.value)}),
            "Goes on where the stopped agent left off");
  spout.add("tombstones", "empty", "Flume wrote a record with no value as an empty one");
  std::vector<std::string> dropped =
      add_consumer_properties(section.take_below("kafka.consumer"), spout, draft);
  for (std::string& key : dropped) key.insert(0, "kafka.consumer.");
  for (const Setting& old : section.take_below("kafka").items) dropped.push_back("kafka." + old.key);
  section.finish(spout, tuning, std::move(dropped));
  refuse_shared_topics(spout, draft);
  return spout;
}

bool stamps_on_arrival(const Setting& version) {
  if (!version) return false;
  const std::vector<std::string> numbers = split(version.text(), '.');
  const auto minor = numbers.size() > 1 && numbers[0] == "1" ? parse_integer(numbers[1]) : std::nullopt;
  if (!minor) version.refuse("expected a version such as 1.9");
  return *minor < 11;
}

constexpr std::string_view flume_events =
    "its messages are Flume's own Avro events, which Outfall does not unwrap";

Flow translate_kafka_source(Section& source, Agent& agent) {
  Flow flow{.headers = {{"key", from_field("key")},
                        {"partition", from_field("partition")},
                        {"offset", from_field("offset")}},
            .from_kafka = true};
  flow.headers["timestamp"] = stamps_on_arrival(agent.request.flume_version) ? Header{Header::Kind::arrival}
                                                                             : from_field("timestamp");
  const Setting topic_header = source.take("topicHeader", "topic");
  if (source.flag("setTopicHeader", true)) flow.headers.emplace(topic_header.value, from_field("topic"));
  if (const Setting format = source.rest()["useFlumeEventFormat"]; source.flag("useFlumeEventFormat", false))
    agent.draft.refuse(format, flume_events);
  for (const Setting& header : source.take_below("header").items) {
    if (agent.read_headers.contains(header.key))
      agent.draft.refuse(header, "a Kafka header cannot choose a folder or a channel");
  }

  const Setting pattern = source.take("kafka.topics.regex");
  const Setting names = either(source, "kafka.topics", "topic");
  if (!pattern && !names) source.require("kafka.topics");
  const Setting topics =
      pattern ? text_at(pattern, "pattern", re2_pattern(pattern, false)) : comma_list(names, "topics");
  return add_spout(
      kafka_spout(
          source, topics,
          "batchSize batchDurationMillis backoffSleepIncrement maxBackoffSleep migrateZookeeperOffsets",
          agent.draft),
      flow, agent.draft);
}

// `fileHeader`, and for a spooling directory also `basenameHeader`.
std::string header_key(Section& source, const std::string& option, const std::string& fallback) {
  const Setting key = source.take(option + "Key", fallback);
  return source.flag(option, false) ? key.value : "";
}

Part files_spout(const Section& source, const Setting& directory, Draft& draft) {
  if (!directory.value.starts_with('/') && !directory.value.starts_with("${"))
    draft.check(directory, "A source's path is relative: run Outfall in the agent's working directory");
  Part spout{.name = source.name(), .origin = source.origin()};
  spout.add("type", "files").add(text_at(directory, "url", directory.value)).add("watch", "true");
  return spout;
}

void read_deserializer(Section& source, Part& spout, Draft& draft) {
  const Setting type = source.take("deserializer", "LINE");
  if (lower_case(type.value) != "line" && !type.value.ends_with(".LineDeserializer$Builder")) {
    source.take_below("deserializer");
    type.refuse("only LINE can be translated");
  }
  const auto is_utf8_name = [](const Setting& name) {
    return lower_case(name.value) == "utf-8" || lower_case(name.value) == "utf8";
  };
  const Setting input = source.take("inputCharset", "UTF-8");
  const Setting output = source.take("deserializer.outputCharset", "UTF-8");
  if (lower_case(input.value) != lower_case(output.value)) {
    if (!is_utf8_name(output)) output.refuse("Outfall converts text only to UTF-8");
    if (!is_utf8_name(input)) spout.add(text_at(input, "encoding", input.value));
  }
  // Java's decoder for UTF-16 takes the mark itself.
  spout.add(list_at(type, "keep",
                    lower_case(input.value) == "utf-16" ? std::vector<std::string>{"cr"}
                                                        : std::vector<std::string>{"cr", "bom"}),
            "Flume took only the line feed off a line");
  if (const Setting policy = source.take("decodeErrorPolicy"); policy && lower_case(policy.value) != "fail")
    draft.check(policy, spout["encoding"]
                            ? "A line with bytes that are not valid text now goes to the dead letters"
                            : "Bytes that are not valid text now land as they are");
  const std::int64_t old_limit = source.number("bufferMaxLineLength", 2048);
  spout.comments.push_back(
      fmt::format("A line of more than {} characters lands whole, where Flume cut it into several.",
                  show_count(source.number("deserializer.maxLineLength", old_limit))));
}

Flow translate_spooldir(Section& source, Agent& agent) {
  Draft& draft = agent.draft;
  const Setting directory = source.require("spoolDir");
  Part spout = files_spout(source, directory, draft);
  spout.add("descend", source.flag("recursiveDirectorySearch", false) ? "true" : "false");
  // Flume skips the names that start with a dot.
  std::vector<std::string> excluded;
  if (source.rest()["includePattern"]) excluded.emplace_back("[.].*");
  const Setting include = source.take("includePattern", "[^.].*");
  draft.attempt([&] { spout.add(text_at(include, "pattern", re2_pattern(include, false))); });

  const Setting suffix = source.take("fileSuffix", ".COMPLETED");
  const Setting policy = source.take("deletePolicy", "never");
  const bool deletes = lower_case(policy.value) == "immediate";
  if (!deletes && lower_case(policy.value) != "never") draft.refuse(policy, "expected never or immediate");
  if (const Setting tracking = source.take("trackingPolicy", "rename");
      !deletes && lower_case(tracking.value) != "rename")
    draft.refuse(tracking,
                 "only `rename` can be translated; move the files that the agent has taken away, and remove "
                 "this line");
  const Setting ignore = source.take("ignorePattern");
  if (ignore) draft.attempt([&] { excluded.push_back(re2_pattern(ignore, false)); });
  if (deletes) excluded.push_back(".*\\Q" + suffix.value + "\\E");
  if (!excluded.empty()) spout.add(text_at(ignore ? ignore : suffix, "exclude", join(excluded, "|")));
  spout.add(map_at(directory, "ready", {text_at(directory, "age", "0s")}), "A file is whole when it appears");
  spout.add(deletes ? text_at(policy, "after", "delete")
                    : map_at(suffix, "after", {text_at(suffix, "suffix", suffix.value)}),
            deletes ? "" : "Files that are named so have landed");

  Setting tracker = source.take("trackerDir", ".flumespool");
  if (!tracker.value.starts_with('/'))
    tracker.value.insert(0, directory.value.ends_with('/') ? directory.value : directory.value + '/');
  spout.add(map_at(tracker, "start", {text_at(tracker, "spooldir", tracker.value)}),
            "Finishes a file that the agent had begun");
  draft.attempt([&] { read_deserializer(source, spout, draft); });

  const std::string path_header = header_key(source, "fileHeader", "file");
  const std::string name_header = header_key(source, "basenameHeader", "basename");
  source.finish(spout, "batchSize consumeOrder pollDelay maxBackoff bufferMaxLines");
  Flow flow = add_spout(std::move(spout), {}, draft);
  if (!path_header.empty()) flow.headers[path_header] = from_field("path");
  if (!name_header.empty() && agent.read_headers.contains(name_header)) {
    Part bolt{.name = draft.free_name(flow.from + "-name"), .origin = source.origin()};
    bolt.add("type", "extract").add("input", flow.from).add("field", "path").add("pattern", "([^/]*)$");
    bolt.add(list_at(bolt.origin, "into", {"basename"}));
    flow.from = draft.bolts.emplace_back(std::move(bolt)).name;
    flow.headers[name_header] = from_field("basename");
  }
  return flow;
}

Setting position_file_of(Section& source, Draft& draft) {
  if (Setting given = source.take("positionFile")) return given;
  const std::string name = "/.flume/taildir_position.json";
  // Packages run the agent as this user.
  const passwd* user = getpwnam("flume");
  const char* home = user != nullptr && access((user->pw_dir + name).c_str(), F_OK) == 0
                         ? user->pw_dir
                         : std::getenv("HOME");
  Setting file = text_at(source.origin(), "positionFile", (home != nullptr ? home : "") + name);
  draft.check(
      file,
      fmt::format("The agent's positions are taken to be in {}. If it ran as another user, mend `start`, or "
                  "its files land again",
                  file.value));
  return file;
}

// File groups that can share a spout, which then follows a log that is rotated from one to the other.
struct FileGroups {
  std::string name;  // Of the first.
  Setting directory;
  Setting headers;
  std::vector<std::string> patterns;
};

std::vector<Flow> translate_taildir(Section& source, Agent& agent) {
  Draft& draft = agent.draft;
  std::vector<FileGroups> sets;
  for (const std::string& name : words_in(source.require("filegroups").value)) {
    Setting headers = source.take_below("headers." + name);
    std::erase_if(headers.items,
                  [&](const Setting& header) { return !agent.read_headers.contains(header.key); });
    draft.attempt([&] {
      const Setting files = source.require("filegroups." + name);
      const std::size_t slash = files.value.rfind('/');
      if (slash == std::string::npos) files.refuse("expected a directory, a slash and a regular expression");
      const Setting directory = text_at(files, "url", files.value.substr(0, std::max<std::size_t>(slash, 1)));
      auto set = std::ranges::find_if(sets, [&](const FileGroups& other) {
        return other.directory.is(directory.value) && written(other.headers) == written(headers);
      });
      if (set == sets.end()) set = sets.insert(set, {name, directory, headers});
      set->patterns.push_back(re2_pattern(text_at(files, "pattern", files.value.substr(slash + 1)), false));
    });
  }
  const Setting positions = position_file_of(source, draft);
  if (source.flag("skipToEnd", false))
    draft.check(
        positions,
        "skipToEnd is left out: a file that the agent's position file does not list lands from its start");
  if (const Setting offsets = source.rest()["byteOffsetHeader"];
      source.flag("byteOffsetHeader", false) && agent.read_headers.contains("byteoffset"))
    draft.refuse(offsets, "a line's offset cannot choose a folder or a channel");
  const std::string path_header = header_key(source, "fileHeader", "file");

  std::vector<Flow> flows;
  for (const FileGroups& set : sets) {
    Part spout = files_spout(source, set.directory, draft);
    if (sets.size() > 1) spout.name += '-' + set.name;
    spout.add("descend", "false").add(text_at(set.directory, "pattern", join(set.patterns, "|")));
    std::vector<std::string> taken;
    for (const FileGroups* earlier = sets.data(); earlier != &set; ++earlier) {
      if (earlier->directory.is(set.directory.value)) taken.push_back(join(earlier->patterns, "|"));
    }
    if (!taken.empty()) spout.add("exclude", join(taken, "|"), "A file belongs to its first group");
    spout.add(map_at(positions, "start", {text_at(positions, "taildir", positions.value)}),
              "Goes on where the stopped agent left off");
    spout.add(list_at(positions, "keep", {"bom"}));
    source.finish(spout,
                  "batchSize maxBatchCount idleTimeout writePosInterval backoffSleepIncrement "
                  "maxBackoffSleep cachePatternMatching");
    Flow& flow = flows.emplace_back(add_spout(std::move(spout), {}, draft));
    for (const Setting& header : set.headers.items) flow.headers[header.key] = {.text = header.value};
    if (!path_header.empty()) flow.headers[path_header] = from_field("path");
  }
  return flows;
}

}  // namespace

std::vector<Flow> translate_source(Section& source, Agent& agent) {
  if (source.is("", "source.kafka.KafkaSource")) return {translate_kafka_source(source, agent)};
  if (source.is("spooldir", "source.SpoolDirectorySource")) return {translate_spooldir(source, agent)};
  if (source.is("taildir", "source.taildir.TaildirSource")) return translate_taildir(source, agent);
  if (!source.origin()) source.require("type");
  source.origin().refuse(
      fmt::format("the source '{}' cannot be translated; only Kafka, spooldir and taildir sources can{}",
                  source.origin().value,
                  source.is("exec", "source.ExecSource") ? ". For `tail -F`, write a taildir source" : ""));
}

Flow translate_kafka_channel(Section& channel, Agent& agent) {
  const Setting format = channel.rest()["parseAsFlumeEvent"];
  if (channel.flag("parseAsFlumeEvent", true))
    agent.draft.refuse(format ? format : channel.origin(),
                       fmt::format("{}; this needs parseAsFlumeEvent = false", flume_events));
  Setting topic = either(channel, "kafka.topic", "topic");
  if (!topic) topic = text_at(channel.origin(), "topic", "flume-channel");
  return add_spout(kafka_spout(channel, comma_list(topic, "topics"),
                               "capacity transactionCapacity keep-alive pollTimeout migrateZookeeperOffsets "
                               "readSmallestOffset defaultPartitionId partitionIdHeader",
                               agent.draft),
                   {.headers = {{"key", from_field("key")}}, .from_kafka = true}, agent.draft);
}

}  // namespace outfall::importing
