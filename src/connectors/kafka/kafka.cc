#include "connectors/kafka/kafka.h"

#include <algorithm>

#include "base/fail.h"
#include "base/host.h"
#include "base/text.h"
#include "base/times.h"
#include "connectors/kafka/bolt.h"
#include "connectors/kafka/shuffle.h"
#include "connectors/kafka/splits.h"
#include "connectors/kafka/spout.h"
#include "outfall/log.h"

namespace outfall {
namespace kafka {
namespace {

class KafkaSource final : public Source {
 public:
  explicit KafkaSource(KafkaOptions options) : options_(std::move(options)) {}

  [[nodiscard]] std::vector<Stream> streams() const override { return {record_stream()}; }
  [[nodiscard]] Address address() const override { return options_.address; }
  // One task keeps about four cores busy, unless it has to parse. Each further one means further files.
  [[nodiscard]] int default_parallelism() const override { return std::clamp(core_count() / 8, 1, 4); }
  [[nodiscard]] int default_parsing_parallelism() const override { return std::min(core_count(), 4); }
  [[nodiscard]] std::unique_ptr<Spout> make_task() override { return std::make_unique<KafkaSpout>(options_); }

  void check() override {
    if (Client(options_, {}).partitions().empty()) log::warn_once("no topic matches `pattern` yet");
  }

  [[nodiscard]] std::map<std::string, Lag> lag(const Positions& positions) override {
    Fetcher fetcher(options_, 0);
    Client& client = fetcher.client();
    const std::vector<Partition> partitions = client.partitions();
    const Offsets firsts = client.offsets_at(partitions, earliest);
    std::map<std::string, Lag> lags;
    Offsets behind;
    for (const auto& [partition, end] : client.offsets_at(partitions, latest)) {
      const std::string split = split_name(client, partition);
      const auto position = positions.find(split);
      const std::int64_t next = position == positions.end() ? firsts.at(partition) : position->second.offset;
      lags[split].records = std::max<std::int64_t>(end - next, 0);
      if (end > next) behind[partition] = std::max(next, firsts.at(partition));
    }
    for (const auto& [partition, time_ms] : fetcher.first_times(behind)) {
      if (time_ms >= 0)
        lags[split_name(client, partition)].time_ms = std::max<std::int64_t>(now_ms() - time_ms, 0);
    }
    return lags;
  }

  [[nodiscard]] Position locate(std::string_view split, const Position& /*current*/,
                                std::string_view where) override {
    Client client(options_, {});
    const Partition partition = partition_of(split);
    if (!std::ranges::binary_search(client.partitions(), partition) ||
        split_name(client, partition) != split) {
      fail(Error::Kind::not_found, "Kafka at {} has no {}", options_.brokers, split);
    }
    const auto at = [&](std::int64_t time_ms) {
      return client.offsets_at({&partition, 1}, time_ms).begin()->second;
    };
    if (lower_case(where) == "earliest") return {at(earliest)};
    if (lower_case(where) == "latest") return {at(latest)};
    if (const auto time = parse_time(where)) return {at(std::max<std::int64_t>(*time, 0))};
    const auto offset = parse_integer(where);
    if (!offset) fail(Error::Kind::usage, "--to: '{}' is not earliest, latest, an offset or a time", where);
    if (*offset < at(earliest) || *offset > at(latest)) {
      fail(Error::Kind::usage, "--to: {} has offsets {} to {}", partition.label(), at(earliest), at(latest));
    }
    return {*offset};
  }

  void recall(RejectedRecord& record, Block& arena) override {
    if (record.bytes.empty() && record.fields.empty())
      throw Failure("it is not known whether it is a tombstone");
    const Partition partition = partition_of(record.split);
    record.fields.insert({{"topic", arena.keep(partition.topic)},
                          {"partition", partition.number},
                          {"offset", record.position},
                          {"timestamp", record.time_ms}});
  }

  void only_look() override { options_.joins_group = false; }

 private:
  KafkaOptions options_;
};

}  // namespace

std::shared_ptr<Source> make_kafka_source(KafkaOptions options) {
  return std::make_shared<KafkaSource>(std::move(options));
}

}  // namespace kafka

void register_kafka(Registry& registry) {
  registry.spouts.push_back(
      {"kafka",
       "Reads Kafka topics. Its fields are value, key, topic, partition, offset, timestamp and headers",
       kafka::KafkaOptions::declare(),
       [](const Setting& options, const Registry&) {
         return kafka::make_kafka_source(kafka::KafkaOptions(options));
       },
       kafka::KafkaOptions::from_url});
  registry.bolts.push_back(kafka::bolt_type());
  registry.shuffles.push_back(kafka::shuffle_type());
}

}  // namespace outfall
