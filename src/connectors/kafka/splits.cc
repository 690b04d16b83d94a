#include "connectors/kafka/splits.h"

#include <algorithm>

#include "base/checksum.h"
#include "base/fail.h"
#include "base/text.h"

namespace outfall::kafka {
namespace {

constexpr int group_timeout_ms = 15'000;
// A split of no partition, which says that a pattern has been started, even if it matched nothing then.
constexpr const char* pattern_started = "pattern started";

void refuse_live_group(Client& client, const std::string& group) {
  const rd_kafka_group_list* found = nullptr;
  client.check(rd_kafka_list_groups(client.handle(), group.c_str(), &found, group_timeout_ms),
               "describe a group in");
  const Owned<const rd_kafka_group_list, rd_kafka_group_list_destroy> groups(found);
  if (groups->group_cnt > 0 && groups->groups->member_cnt > 0) {
    fail(Error::Kind::failed,
         "start: consumer group '{}' still has members; stop them first, or records land twice", group);
  }
}

Offsets offsets_of_group(const KafkaOptions& options, const std::vector<Partition>& partitions) {
  Client client(options, {{"group.id", options.start_group}});
  Offsets offsets = client.offsets_at(partitions, earliest);
  refuse_live_group(client, options.start_group);
  const PartitionList list(offsets);
  client.check(rd_kafka_committed(client.handle(), list.get(), group_timeout_ms),
               "read a group's offsets in");
  bool any = false;
  for (const auto& [partition, offset] : offsets_of(*list.get())) {
    if (offset < 0) continue;
    offsets[partition] = offset;
    any = true;
  }
  if (!any)
    fail(Error::Kind::failed, "start: consumer group '{}' has no offsets for these topics",
         options.start_group);
  return offsets;
}

// A stretch skips the records outside it, so its positions mean nothing to any other reading.
void refuse_other_stretch(Client& client, const Positions& committed, const Partition& partition) {
  const std::string whole = partition.label() + '@' + client.cluster_id();
  for (auto other = committed.lower_bound(whole); other != committed.end() && other->first.starts_with(whole);
       ++other) {
    if (other->first == split_name(client, partition)) continue;
    fail(Error::Kind::usage,
         "this ledger has landed {} with another `from` or `until`; choose a new destination",
         partition.label());
  }
}

}  // namespace

std::string split_name(Client& client, const Partition& partition) {
  const KafkaOptions& options = client.options();
  std::string name = partition.label() + '@' + client.cluster_id();
  if (options.from) name += fmt::format(",from={}", *options.from);
  if (options.until) name += fmt::format(",until={}", *options.until);
  return name;
}

Partition partition_of(std::string_view split) {
  split = split.substr(0, split.find('@'));
  const std::size_t slash = split.find('/');
  return {std::string(split.substr(0, slash)),
          static_cast<std::int32_t>(parse_integer(split.substr(slash + 1)).value_or(-1))};
}

std::string fingerprint(std::int64_t offset, std::int64_t timestamp, std::string_view value) {
  return fmt::format("{} {:016x}", offset, hash64(value, timestamp));
}

std::optional<std::int64_t> fingerprinted_offset(const Position& position) {
  return parse_integer(std::string_view(position.detail).substr(0, position.detail.find(' ')));
}

void pin_start(Client& client, SpoutContext& context, const std::vector<Partition>& partitions) {
  const KafkaOptions& options = client.options();
  const Positions committed = context.committed();
  bool started = options.pattern && committed.contains(pattern_started);
  for (const Partition& partition : partitions) {
    refuse_other_stretch(client, committed, partition);
    started = started || committed.contains(split_name(client, partition));
  }
  if (started || (options.start == earliest && options.start_group.empty())) return;

  const Offsets offsets = options.start_group.empty() ? client.offsets_at(partitions, options.start)
                                                      : offsets_of_group(options, partitions);
  Positions starts;
  for (const auto& [partition, offset] : offsets) starts[split_name(client, partition)].offset = offset;
  if (starts.empty()) starts[pattern_started] = {};
  context.pin(starts);
}

}  // namespace outfall::kafka
