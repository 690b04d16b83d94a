#include "connectors/kafka/kafka_options.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/text.h"
#include "base/times.h"
#include "connectors/kafka/client.h"
#include "outfall/log.h"

namespace outfall::kafka {
namespace {

constexpr std::size_t largest_record_limit = std::size_t{1} << 30;

std::vector<std::string> parse_topics(const Setting& setting) {
  std::vector<std::string> topics;
  for (const std::string& names : setting.texts()) {
    for (const std::string& name : split(names, ',')) topics.emplace_back(trim(name));
  }
  for (const std::string& topic : topics) {
    if (!is_topic_name(topic)) {
      setting.refuse(
          fmt::format("'{}' cannot be a topic's name; for a regular expression use `pattern`", topic));
    }
  }
  std::ranges::sort(topics);
  topics.erase(std::ranges::unique(topics).begin(), topics.end());
  return topics;
}

std::function<bool(const std::string&)> parse_pattern(const Setting& setting) {
  const auto pattern = std::make_shared<RE2>(setting.text(), RE2::Quiet);
  if (!pattern->ok()) setting.refuse("is not a regular expression: " + pattern->error());
  return [pattern](const std::string& topic) {
    return !topic.starts_with("__") && topic.find(shuffle_topic_mark) == std::string::npos &&
           RE2::FullMatch(topic, *pattern);
  };
}

Properties parse_properties(const Setting& setting, const std::vector<std::string>& reserved) {
  // Exactly-once rests on these, or they have an option of their own.
  static const std::vector<std::string> ours{
      "bootstrap.servers",  "metadata.broker.list", "group.id",
      "group.instance.id",  "group.protocol",       "partition.assignment.strategy",
      "enable.auto.commit", "auto.commit.enable",   "enable.auto.offset.store",
      "auto.offset.reset",  "enable.partition.eof", "receive.message.max.bytes"};
  Properties properties;
  for (const Setting& entry : setting.entries()) {
    if (std::ranges::count(ours, entry.key) > 0) {
      entry.refuse(fmt::format("Outfall sets '{}' itself; see `brokers`, `group`, `start` and `max_record`",
                               entry.key));
    }
    if (std::ranges::count(reserved, entry.key) > 0)
      entry.refuse(fmt::format("Outfall sets '{}' itself, or has an option for it", entry.key));
    if (RE2::PartialMatch(entry.key, R"(password|secret|key\.pem|jaas|oauthbearer\.config)"))
      log::hide(entry.text());
    if (const std::string fault = check_property(entry.key, entry.text()); !fault.empty())
      entry.refuse(fault);
    properties[entry.key] = entry.text();
  }
  return properties;
}

}  // namespace

bool is_topic_name(std::string_view name) {
  constexpr std::size_t longest = 249;
  return !name.empty() && name.size() <= longest && name != "." && name != ".." &&
         std::ranges::all_of(name, [](char c) {
           return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '.' ||
                  c == '_' || c == '-';
         });
}

Option KafkaOptions::declare_brokers() {
  return {"brokers", Option::Shape::list, "", "HOST:PORT of one or more brokers", true};
}

Option KafkaOptions::declare_properties() {
  return {"properties", Option::Shape::map, "", "Settings for librdkafka, such as security.protocol"};
}

std::vector<Option> KafkaOptions::declare() {
  using Shape = Option::Shape;
  return {
      declare_brokers(),
      {"topics", Shape::list, "", "The topics to read"},
      {.name = "pattern",
       .help = "Instead of topics: a regular expression for whole names, which also finds new topics"},
      {.name = "group",
       .help = "The consumer group that shares out partitions; by default unique to the ledger"},
      {"start", Shape::map, "earliest",
       "Where to begin while the ledger has no position: earliest, latest, a time, or group=NAME to take "
       "over from a "
       "stopped consumer"},
      {.name = "from",
       .help = "Land only the records from this time on, in a new destination, outside the group"},
      {.name = "until",
       .help = "Land only the records before this time, in a new destination, outside the group"},
      {"max_record", Shape::text, "64MB", "A larger record stops the run"},
      {"tombstones", Shape::text, "keep",
       "keep leaves a missing value null, which file sinks skip; empty makes it an empty record, as Flume "
       "does"},
      declare_properties(),
  };
}

std::optional<Setting> KafkaOptions::from_url(std::string_view url) {
  constexpr std::string_view scheme = "kafka://";
  if (lower_case(url.substr(0, scheme.size())) != scheme) return {};
  url.remove_prefix(scheme.size());
  if (url.ends_with('/')) url.remove_suffix(1);
  const std::size_t slash = std::min(url.find('/'), url.size());
  Setting options{.kind = Setting::Kind::map, .where = "SOURCE"};
  options.items.push_back(Setting::of_text("brokers", std::string(url.substr(0, slash)), "SOURCE"));
  if (slash < url.size())
    options.items.push_back(Setting::of_text("topics", std::string(url.substr(slash + 1)), "SOURCE"));
  return options;
}

KafkaOptions::KafkaOptions(const Setting& options, const std::vector<std::string>& reserved)
    : brokers(join(options["brokers"].texts(), ",")),
      properties(parse_properties(options["properties"], reserved)) {
  if (brokers.empty() || brokers.find('@') != std::string::npos) {
    options["brokers"].refuse("expected HOST:PORT; a user and password go in `properties`");
  }
}

KafkaOptions::KafkaOptions(const Setting& options) : KafkaOptions(options, {}) {
  topics = parse_topics(options["topics"]);
  max_record = options["max_record"].size();
  if (max_record > largest_record_limit) options["max_record"].refuse("must be at most 1GB");
  empties_tombstones = options["tombstones"].choice({"keep", "empty"}) == 1;
  if (options["pattern"]) pattern = parse_pattern(options["pattern"]);
  if (topics.empty() == !pattern) options.refuse("needs either a topic or `pattern`");
  if (options["group"]) group = options["group"].text();

  const Setting& where = options["start"];
  if (where.kind == Setting::Kind::map) {
    start_group =
        apply_options(where,
                      {{.name = "group", .help = "whose offsets to start from", .required = true}})["group"]
            .text();
  } else if (const auto time = parse_time(where.text())) {
    start = std::max<std::int64_t>(*time, 0);
  } else {
    start = where.choice({"earliest", "latest"}) == 0 ? earliest : latest;
  }
  if (options["from"]) from = options["from"].time_ms();
  if (options["until"]) until = options["until"].time_ms();
  if (is_stretch() && (start != earliest || !start_group.empty()))
    where.refuse("does not go with `from` or `until`");
  if (from && until && *until <= *from) options["until"].refuse("must be after `from`");
  if (from) start = std::max<std::int64_t>(*from, 0);

  address = {"kafka", {{"brokers", brokers}}};
  if (!pattern) address.options["topics"] = join(topics, ",");
  for (const char* name : {"pattern", "from", "until"}) {
    if (options[name]) address.options[name] = options[name].text();
  }
}

}  // namespace outfall::kafka
