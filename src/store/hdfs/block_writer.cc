#include "store/hdfs/block_writer.h"

#include <algorithm>

#include "outfall/log.h"
#include "store/hdfs/refusal.h"

namespace outfall::hdfs {
namespace {

// The most data in a packet. Larger packets mean fewer system calls and acks for us and for the DataNode,
// until they no longer fit in the processor's cache.
constexpr std::size_t packet_size = 512 << 10;
// Acks are read in bulk, when this many bytes or packets wait for theirs. By then the older half has usually
// arrived.
constexpr std::uint64_t most_outstanding_bytes = 4 << 20;
constexpr std::size_t most_outstanding_packets = 80;

// For the packets of all open files. Once it is spent, each write waits for its own acks.
Budget& kept_packets() {
  static auto* const budget = new Budget(16 << 20);  // Never destroyed: a heartbeat may outlive `main`.
  return *budget;
}

}  // namespace

BlockWriter::BlockWriter(Client& client, OpenFile file, LocatedBlock located, std::uint32_t chunk_size)
    : client_(client), file_(std::move(file)), chunk_size_(chunk_size), located_(std::move(located)) {
  pipeline_.emplace(client_, located_, chunk_size_, Pipeline::Stage::create, Pipeline::Recovery());
}

Block BlockWriter::block() const {
  const std::lock_guard lock(mutex_);
  Block block = located_.block;
  block.size = size_;
  return block;
}

template <class Step>
void BlockWriter::or_recover(Step&& step) try {
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  step();
} catch (const PipelineError& error) {
  recover(error);
}

// A packet must start where a chunk does. Sending a partial chunk at once, and again with the next packet,
// spares a flush a packet of its own.
void BlockWriter::write(std::string_view bytes, const std::shared_ptr<const Buffer>& owner) {
  if (!kept_packets().has_room()) client_.collect_acks();
  const std::lock_guard lock(mutex_);
  while (!bytes.empty()) {
    // The last packet takes in a small rest.
    const std::size_t most = std::max<std::size_t>(packet_size - packet_size % chunk_size_, chunk_size_);
    const std::string_view body =
        bytes.size() <= most + most / 4 ? bytes : bytes.substr(0, most - partial_chunk_.size());
    bytes.remove_prefix(body.size());
    const std::uint64_t offset = std::exchange(size_, size_ + body.size()) - partial_chunk_.size();
    durable_ = false;
    send({.offset = offset, .head = partial_chunk_, .body = body}, owner);
    const std::size_t rest = size_ % chunk_size_;
    if (rest <= body.size()) partial_chunk_.clear();
    partial_chunk_ += body.substr(body.size() - std::min(rest, body.size()));
    make_room();
  }
}

void BlockWriter::make_room() {
  if (!kept_packets().has_room()) return await_acks(0);
  if (size_ - located_.block.size > most_outstanding_bytes ||
      unacknowledged_.size() >= most_outstanding_packets)
    await_acks(unacknowledged_.size() / 2);
}

void BlockWriter::flush(bool durable) {
  const std::lock_guard lock(mutex_);
  // A DataNode that joins on the way has not synced its copy.
  while (durable && !std::exchange(durable_, true)) {
    send({.offset = size_, .sync = true});
    await_acks(0);
  }
  await_acks(0);
}

// Synced first, because a pipeline that is mended now closes the block without the last packet.
void BlockWriter::finish() {
  flush(/*durable=*/true);
  const std::lock_guard lock(mutex_);
  send({.offset = size_, .sync = true, .last = true});
  await_acks(0);
}

void BlockWriter::send(Packet packet, const std::shared_ptr<const Buffer>& owner) {
  packet.sequence = next_sequence_++;
  // Its share of the buffer that it keeps.
  Budget::Charge charge(kept_packets(), owner ? owner->capacity() * packet.body.size() / owner->size() : 0);
  unacknowledged_.push_back({packet.sequence, packet.end(), packet.last, packet.encode_front(chunk_size_),
                             packet.body, owner, std::move(charge)});
  idle_ = false;
  or_recover([&] { pipeline_->send(unacknowledged_.back().front.view(), packet.body); });
}

void BlockWriter::await_acks(std::size_t still_outstanding) {
  while (unacknowledged_.size() > still_outstanding) or_recover([&] { receive_ack(); });
}

void BlockWriter::receive_ack() {
  const std::int64_t sequence = pipeline_->receive_ack();
  if (sequence == Packet::heartbeat) return;
  if (unacknowledged_.empty() || sequence != unacknowledged_.front().sequence)
    throw PipelineError(fmt::format("the DataNode at {} sent a wrong ack", located_.replicas.front().name),
                        0);
  located_.block.size = unacknowledged_.front().end;
  unacknowledged_.pop_front();
}

void BlockWriter::collect_acks() { look_after(/*heartbeat=*/false); }

void BlockWriter::keep_alive() { look_after(/*heartbeat=*/true); }

void BlockWriter::look_after(bool heartbeat) {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || failure_ || !pipeline_) return;
  try {
    while (pipeline_->has_ack()) receive_ack();
    if (heartbeat && std::exchange(idle_, true)) pipeline_->send_heartbeat();
  } catch (const Error&) {
    failure_ = std::current_exception();
  }
}

// It ends, since each round gives up one more DataNode for good.
void BlockWriter::recover(PipelineError error) {
  for (;;) {
    pipeline_.reset();
    const auto culprit = located_.replicas.begin() + static_cast<std::ptrdiff_t>(error.culprit());
    client_.failed_writes().add(failed_.emplace_back(*culprit));
    located_.replicas.erase(culprit);
    if (located_.replicas.empty())
      fail(Error::Kind::unavailable, "{}, and no other has the block", error.what());
    log::warn(fmt::format("{}; {} goes on without it", error.what(), client_.url(file_.path)));
    try {
      return resume();
    } catch (const PipelineError& next) {
      error = next;
    } catch (const Refusal& refusal) {
      // As when the file has been taken over. A new one may well work.
      fail(Error::Kind::unavailable, "{}, and the NameNode let no other go on: {}", error.what(),
           refusal.what());
    }
  }
}

void BlockWriter::resume() {
  const bool closing = !unacknowledged_.empty() && unacknowledged_.back().last;
  // The NameNode finds a closed block its missing replica.
  if (!closing && client_.settings().replace_datanodes) replace_datanode();

  const LocatedBlock renewed = client_.namenode().new_generation(located_.block);
  located_.token = renewed.token;
  pipeline_.emplace(client_, located_, chunk_size_,
                    closing ? Pipeline::Stage::close : Pipeline::Stage::resume,
                    Pipeline::Recovery{size_, renewed.block.generation});
  const Block old = located_.block;
  located_.block.generation = renewed.block.generation;
  client_.namenode().update_pipeline(old, located_);

  if (closing) unacknowledged_.clear();
  for (const Unacknowledged& packet : unacknowledged_) pipeline_->send(packet.front.view(), packet.body);
}

// Fewer replicas for the rest of one block are better than a replay, so a failure here is passed over.
void BlockWriter::replace_datanode() try {
  std::vector<Replica> excluded = client_.failed_writes().all();
  excluded.insert(excluded.end(), failed_.begin(), failed_.end());
  LocatedBlock wider = client_.namenode().add_replica(file_, located_, excluded);
  const auto added = std::ranges::find_if(wider.replicas, [&](const Replica& replica) {
    return std::ranges::count(located_.replicas, replica.name, &Replica::name) == 0;
  });
  if (added == wider.replicas.end()) return;
  copy_replica(client_, wider, located_.replicas.front(), *added);
  located_.replicas.push_back(*added);
  durable_ = false;
} catch (const Error& error) {
  log::warn(fmt::format("no other DataNode took its place: {}", error.what()));
}

}  // namespace outfall::hdfs
