#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "import/flux_file.h"
#include "import/java.h"
#include "import/kafka_consumer.h"

namespace outfall::importing {
namespace {

class KafkaSpoutBuilder {
 public:
  KafkaSpoutBuilder(const FluxObject& builder, Part& part, Draft& draft)
      : builder_(builder), part_(part), draft_(draft), consumer_(map_at(builder.origin(), "", {})) {}

  std::vector<std::string> translate() {
    draft_.attempt([&] { read_creation(builder_.creation()); });
    for (const FluxObject::Call& call : builder_.calls()) draft_.attempt([&] { read(call); });
    if (const Setting& brokers = consumer_["bootstrap.servers"]) part_.add(comma_list(brokers, "brokers"));
    if (topics_) part_.add(topics_);
    draft_.attempt([&] { add_start(); });
    for (const char* key : {"key.deserializer", "value.deserializer"}) {
      const bool is_read = std::ranges::count(fields_, std::string(key, std::string_view(key).find('.'))) > 0;
      if (is_read && consumer_[key].value.ends_with("ByteArrayDeserializer"))
        draft_.check(consumer_[key],
                     "A record's bytes land as they are, where Storm printed Java's name for an array");
    }
    std::ranges::copy(add_consumer_properties(consumer_, part_, draft_), std::back_inserter(dropped_));
    part_.note_dropped(dropped_);
    return fields_;
  }

 private:
  void set(const std::string& key, Setting value) {
    std::erase_if(consumer_.items, [&](const Setting& entry) { return entry.key == key; });
    value.key = key;
    consumer_.items.push_back(std::move(value));
  }

  void read_creation(const FluxObject::Call& creation) {
    set("bootstrap.servers", creation.argument(0));
    const Setting& topics = creation.argument(1);
    if (topics.kind == Setting::Kind::map) return read_topics(builder_.referred_to(topics));
    std::vector<std::string> names;
    for (const Setting& given : std::span(creation.arguments).subspan(1))
      std::ranges::copy(given.texts(), std::back_inserter(names));
    topics_ = list_at(topics, "topics", names);
  }

  void read_topics(const FluxObject& filter) {
    const FluxObject::Call creation = filter.creation();
    const Setting& given = creation.argument();
    if (filter.is("kafka.spout.subscription.NamedTopicFilter") || filter.is("kafka.spout.NamedTopicFilter")) {
      topics_ = list_at(given, "topics", given.texts());
      return;
    }
    const bool wraps = filter.is("kafka.spout.subscription.PatternTopicFilter") ||
                       filter.is("kafka.spout.PatternTopicFilter");
    const FluxObject pattern = wraps ? filter.referred_to(given) : filter;
    if (!pattern.origin().is("java.util.regex.Pattern"))
      pattern.refuse_class("NamedTopicFilter and PatternTopicFilter");
    topics_ = text_at(pattern.origin(), "pattern", re2_pattern(pattern.creation().argument(), false));
  }

  void read_properties(const FluxObject::Call& call) {
    const Setting& first = call.argument();
    if (call.arguments.size() > 1) return set(first.text(), call.argument(1));
    if (!first["ref"]) {
      for (const Setting& entry : first.entries()) set(entry.key, entry);
      return;
    }
    const FluxObject map = builder_.referred_to(first);
    if (!map.origin().text().starts_with("java.util."))
      map.origin().refuse("expected java.util.HashMap or Properties");
    for (const FluxObject::Call& put : map.calls()) {
      if (!put.is("put") && !put.is("setProperty")) put.refuse_unknown();
      set(put.argument(0).text(), put.argument(1));
    }
  }

  void read(const FluxObject::Call& call) {
    static const std::set<std::string> tuning{"setOffsetCommitPeriodMs",
                                              "setMaxUncommittedOffsets",
                                              "setPollTimeoutMs",
                                              "setPartitionRefreshPeriodMs",
                                              "setRetry",
                                              "setProcessingGuarantee",
                                              "setTupleTrackingEnforced",
                                              "setEmitNullTuples",
                                              "setMetricsTimeBucketSizeInSecs",
                                              "setMaxPollRecords",
                                              "setMaxPartitionFectchBytes"};
    if (call.is("setProp")) {
      read_properties(call);
    } else if (call.is("setGroupId")) {
      set("group.id", call.argument());
    } else if (call.is("setFirstPollOffsetStrategy")) {
      strategy_ = call.argument();
    } else if (call.is("setRecordTranslator")) {
      const FluxObject translator = builder_.referred_to(call.argument());
      if (translator.is("flux.examples.OnlyValueRecordTranslator") ||
          translator.is("flux.test.OnlyValueRecordTranslator")) {
        fields_ = {"value"};
      } else if (!translator.is("kafka.spout.DefaultRecordTranslator")) {
        translator.refuse_class("DefaultRecordTranslator and OnlyValueRecordTranslator");
      }
    } else if (tuning.contains(call.name.text())) {
      dropped_.push_back(call.name.value);
    } else {
      call.refuse_unknown();
    }
  }

  void add_start() {
    const std::size_t strategy =
        strategy_ ? strategy_.choice({"UNCOMMITTED_EARLIEST", "UNCOMMITTED_LATEST", "EARLIEST", "LATEST"})
                  : 0;
    const Setting& group = consumer_["group.id"];
    if (!group) {
      part_.add("start", strategy % 2 == 0 ? "earliest" : "latest");
      return draft_.check(
          builder_.origin(),
          "The Kafka spout names no group.id, so there are no offsets to go on from: see `start`");
    }
    part_.add(map_at(group, "start", {text_at(group, "group", group.text())}),
              "Goes on where the killed topology left off");
    draft_.check(
        group,
        "Kill the Storm topology first, and let it wait until its tuples are acked and their offsets "
        "committed. Its spout joins no group, so Outfall cannot see whether it still runs");
    if (strategy >= 2)
      part_.comments.push_back(
          fmt::format("A restart now goes on where it stopped, and not at {}.", strategy_.value));
  }

  const FluxObject& builder_;
  Part& part_;
  Draft& draft_;
  Setting consumer_;
  Setting topics_;
  Setting strategy_;
  std::vector<std::string> fields_{"topic", "partition", "offset", "key", "value"};
  std::vector<std::string> dropped_;
};

}  // namespace

std::vector<std::string> translate_kafka_spout(const FluxObject& spout, Part& part, Draft& draft) {
  const FluxObject config = spout.referred_to(spout.creation().argument());
  if (!config.is("kafka.spout.KafkaSpoutConfig")) config.refuse_class("KafkaSpoutConfig");
  const FluxObject builder = config.referred_to(config.creation().argument());
  if (!builder.is("kafka.spout.KafkaSpoutConfig$Builder") &&
      !(builder.is("kafka.spout.KafkaSpoutConfig") && builder["factory"].is("builder")))
    builder.refuse_class("KafkaSpoutConfig$Builder");
  for (const FluxObject* object : {&spout, &config}) {
    for (const FluxObject::Call& call : object->calls()) draft.attempt([&] { call.refuse_unknown(); });
  }
  part.add("type", "kafka");
  return KafkaSpoutBuilder(builder, part, draft).translate();
}

}  // namespace outfall::importing
