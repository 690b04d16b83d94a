#include "connectors/kafka/spout.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/checksum.h"
#include "base/fail.h"
#include "connectors/kafka/splits.h"
#include "outfall/log.h"

namespace outfall::kafka {
namespace {

using namespace std::chrono_literals;

constexpr auto never = Clock::time_point::max();
constexpr auto look_for_workers_every = 2s;
constexpr auto report_every = 200ms;

}  // namespace

void KafkaSpout::open(SpoutContext& context) {
  context_ = &context;
  Client& client = readers_.emplace(options_, context).client();
  const std::vector<Partition> partitions = client.partitions();
  pin_start(client, context, partitions);
  const bool shuffles = options_.mailbox != nullptr;
  if ((context.draining() && !shuffles) || options_.is_stretch()) {
    ends_ = client.offsets_at(partitions, latest);
    starts_ = client.offsets_at(partitions, earliest);
    for (auto& [partition, start] : starts_) {
      if (const auto position = context.committed(split_name(client, partition))) start = position->offset;
    }
  }
  if (options_.is_stretch() || !options_.joins_group) return;
  make_member(partitions);
  // A drain that runs alone never joins: brokers make a new group wait for seconds.
  if (!ends_ && !shuffles) group_->join();
}

void KafkaSpout::make_member(const std::vector<Partition>& partitions) {
  const std::string own = fmt::format("outfall-{}-{}", context_->info().component, context_->ledger_key());
  group_.emplace(options_, options_.group.empty() ? own : options_.group, partitions);
}

void KafkaSpout::rejoin_group() {
  make_member(readers_->client().partitions());
  log::warn("the broker took away this worker's seat in the consumer group; joining again");
  group_->join();
  assigned_.reset();
  rebalancing_ = releasing_ = false;
  next_choice_ = {};
}

void KafkaSpout::rewind() {
  readers_->assign({});
  next_choice_ = {};
}

Spout::Next KafkaSpout::next() {
  if (group_) follow_group();
  if (!rebalancing_ && Clock::now() >= next_choice_) choose_partitions();
  if (options_.mailbox != nullptr) readers_->resume();
  if (!readers_->idle()) readers_->read();
  if (ends_ && (readers_->idle() || Clock::now() >= next_report_)) {
    const bool look = Clock::now() >= next_report_ || reading_all_;
    if (look) report_progress();
    if (look && readers_->idle() && drained()) return Next::done;
  }
  return readers_->idle() ? Next::idle : Next::more;
}

// What we have read is committed before the group gives it to another worker, who then reads on from there.
void KafkaSpout::follow_group() {
  std::optional<GroupMember::Change> change;
  if (!unless(Error::Kind::superseded, [&] { change = group_->take_change(); })) rejoin_group();
  if (change) {
    rebalancing_ = releasing_ = !change->assigned;
    assigned_ = std::move(change->partitions);
    next_choice_ = {};
    if (releasing_) {
      reading_all_ = false;
      readers_->assign({});
      context_->report_splits({});
      context_->request_commit();
    }
  }
  if (releasing_ && context_->settled()) {
    releasing_ = false;
    group_->released();
  }
}

// The only worker of a ledger reads every partition, whatever the group says. So it starts at once, and
// a dead member, or a stranger in the group, keeps nothing from landing.
void KafkaSpout::choose_partitions() {
  const TaskInfo& task = context_->info();
  std::vector<Partition> all;
  if (ends_) {
    for (const auto& [partition, end] : *ends_) all.push_back(partition);
  } else {
    all = readers_->client().partitions();
  }
  std::vector<Partition> chosen = assigned_.value_or(std::vector<Partition>());
  reading_all_ = !group_ || context_->alone();
  if (reading_all_) {
    chosen.clear();
    std::ranges::copy_if(all, std::back_inserter(chosen), [&](const Partition& partition) {
      return (hash64(partition.topic) + partition.number) % task.count ==
             static_cast<std::size_t>(task.index);
    });
  } else {
    group_->join();
  }
  // Until the group agrees, a worker that has just started may be in need of a share.
  next_choice_ = group_ && chosen != assigned_ ? Clock::now() + look_for_workers_every : never;

  Offsets ends;
  for (const Partition& partition : chosen) {
    if (!ends_ || ends_->contains(partition)) ends[partition] = ends_ ? ends_->at(partition) : INT64_MAX;
  }
  const Offsets before = readers_->positions();
  context_->refresh();
  readers_->assign(ends);
  std::vector<std::string> splits;
  for (const auto& [partition, end] : ends) splits.push_back(split_name(readers_->client(), partition));
  context_->report_splits(splits);
  const auto lost = [&](const auto& position) { return !ends.contains(position.first); };
  if (std::ranges::any_of(before, lost)) context_->request_commit();
  // A crash may have come between a commit and its offsets.
  if (group_ && context_->settled()) group_->store(readers_->positions());
}

// A drain is complete when every partition is, whichever worker reads it.
bool KafkaSpout::drained() {
  if (reading_all_ && (context_->info().count == 1 || !group_)) return true;
  if (!context_->settled()) context_->request_commit();
  context_->refresh();
  return std::ranges::all_of(*ends_, [&](const auto& end) {
    const auto position = context_->committed(split_name(readers_->client(), end.first));
    return (position ? position->offset : starts_.at(end.first)) >= end.second;
  });
}

void KafkaSpout::report_progress() {
  next_report_ = Clock::now() + report_every;
  std::uint64_t done = 0;
  std::uint64_t total = 0;
  for (const auto& [partition, start] : starts_)
    total += std::max<std::int64_t>(ends_->at(partition) - start, 0);
  for (const auto& [partition, next] : readers_->positions())
    done += std::max<std::int64_t>(next - starts_.at(partition), 0);
  context_->report_progress(done, context_->info().index == 0 ? total : 0);
}

void KafkaSpout::committed(const Positions& positions) {
  Offsets offsets;
  for (const auto& [split, position] : positions) offsets[partition_of(split)] = position.offset;
  if (group_) group_->store(offsets);
}

}  // namespace outfall::kafka
