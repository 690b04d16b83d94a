// What PartitionReaders does when a partition or a connection goes wrong.
#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "connectors/kafka/partition_readers.h"
#include "connectors/kafka/splits.h"
#include "outfall/log.h"

namespace outfall::kafka {
namespace {

using namespace std::chrono_literals;

// A refused first address also counts as "all brokers down", for a moment.
constexpr auto quiet_outage = 1s;
constexpr auto repeat_outage_every = 30s;

constexpr const char* not_the_same = "the topic was deleted and created again, or has lost records";

}  // namespace

void PartitionReaders::halt(Reader& reader, const std::string& cause, std::string_view remedy,
                            std::string_view seek_to) {
  reader.finished = true;
  context_.halt(fmt::format("{0}: {1}; {2} run `outfall seek STATE {0} --to {3}`", reader.partition.label(),
                            cause, remedy, seek_to));
}

void PartitionReaders::handle_fault(Reader& reader) {
  switch (std::exchange(reader.fault, RD_KAFKA_RESP_ERR_NO_ERROR)) {
    case replaced:
      return halt(reader,
                  fmt::format("the records before offset {} are not those that were landed: {}", reader.next,
                              not_the_same),
                  "to land it from its start,", "earliest");
    case oversized:
      return halt(reader,
                  fmt::format("the record at offset {} is larger than max_record ({})", reader.next,
                              show_size(options_.max_record)),
                  "raise max_record, or to skip it", std::to_string(reader.next + 1));
    case RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET:
    case RD_KAFKA_RESP_ERR_OFFSET_OUT_OF_RANGE:
    case RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION:
    case RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC:
    case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART:
      return find_place_again(reader);
    default:
      return context_.halt(fmt::format("cannot read {} at offset {}: {}", reader.partition.label(),
                                       reader.next, reader.fault_text));
  }
}

void PartitionReaders::find_place_again(Reader& reader) {
  std::vector<Partition> all;
  if (!unless(Error::Kind::not_found, [&] { all = client().partitions(); }) ||
      !std::ranges::binary_search(all, reader.partition)) {
    const std::string message =
        fmt::format("{}: the topic was deleted at or after offset {}", reader.partition.label(), reader.next);
    // A pattern's topics come and go.
    return options_.pattern ? log::warn(message) : context_.halt(message);
  }
  const std::int64_t first = client().offsets_at({&reader.partition, 1}, earliest).begin()->second;
  const std::int64_t end = client().offsets_at({&reader.partition, 1}, latest).begin()->second;
  if (reader.split->position() && reader.next < first) {
    context_.refresh();
    if (context_.committed(reader.split->name()).value_or(Position()).offset > reader.next)
      fail(Error::Kind::superseded, "{} was read on by another worker", reader.partition.label());
    return halt(
        reader,
        fmt::format("offsets {} to {} were deleted before they could be landed", reader.next, first - 1),
        "to go on without them,", "earliest");
  }
  if (reader.next > end) {
    return halt(
        reader,
        fmt::format("it ends at offset {}, but has been landed up to {}: {}", end, reader.next, not_the_same),
        "to land it from its start,", "earliest");
  }
  reader.finished = false;
  reader.oldest = first;
  start(reader);
}

void PartitionReaders::handle_trouble(const Fetcher::Trouble& trouble) {
  if (trouble.oversized) return find_oversized();
  if (!trouble.reason.empty()) down_reason_ = trouble.reason;
  if (trouble.all_down && !down_since_) down_since_ = Clock::now();
  if (down_since_ && Clock::now() - *down_since_ > quiet_outage) {
    log::warn(fmt::format("cannot reach Kafka at {}: {}; waiting", options_.brokers, down_reason_));
    down_since_ = Clock::now() + repeat_outage_every;
  }
  if (!trouble.disconnected) return;
  for (auto& [key, reader] : readers_) {
    if (!reader.finished && !reader.verifying) start(reader);
  }
}

// The broker's reply was refused before it said whose it was, so each partition is asked alone.
void PartitionReaders::find_oversized() {
  for (auto& [key, reader] : readers_) fetcher_.stop(reader.partition);
  Fetcher probe(options_, 0);  // A new one, since librdkafka does not repeat an error.
  for (auto& [key, reader] : readers_) {
    if (reader.finished) continue;
    const Offsets next{
        {reader.partition, reader.split->position() ? reader.next : RD_KAFKA_OFFSET_BEGINNING}};
    if (!probe.first_times(next).empty() || !probe.take_trouble().oversized) continue;
    if (!reader.split->position())
      skip_to(reader, client().offsets_at({&reader.partition, 1}, earliest).begin()->second);
    reader.fault = oversized;
    return handle_fault(reader);
  }
  for (auto& [key, reader] : readers_) {
    if (!reader.finished) start(reader);
  }
  last_heard_ = Clock::now();
}

}  // namespace outfall::kafka
