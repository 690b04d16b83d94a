#include "store/hdfs/block_writer.h"

#include <algorithm>

#include "base/checksum.h"
#include "store/hdfs/wire.h"

namespace outfall::hdfs {
namespace {

// The most data in a packet. Larger packets mean fewer system calls and acks for us and for the DataNode,
// until they no longer fit in the processor's cache.
constexpr std::size_t packet_size = 512 << 10;
// Acks are read in bulk, when this many are due. By then the older half has usually arrived.
constexpr std::int64_t max_outstanding = 80;
constexpr std::int64_t heartbeat_sequence = -1;
constexpr std::uint32_t create_stage = 6;
// Each DataNode waits this much longer than the next one, so that the right one is blamed.
constexpr std::chrono::seconds timeout_per_node{5};

Socket open_pipeline(const LocatedBlock& located, std::uint32_t chunk_size, const std::string& client,
                     const Settings& settings) {
  const std::vector<Replica>& replicas = located.replicas;
  wire::WriteRequest request;
  request.set_stage(create_stage);
  request.set_pipeline_size(replicas.size());
  request.set_min_bytes_received(0);
  request.set_max_bytes_received(0);
  request.set_latest_generation(0);
  request.mutable_checksum()->set_type(wire::crc32c_checksum);
  request.mutable_checksum()->set_chunk_size(chunk_size);
  request.set_storage_type(replicas.front().storage_type);
  request.set_storage_id(replicas.front().storage_id);
  for (std::size_t index = 1; index < replicas.size(); ++index) {
    request.add_targets(replicas[index].description);
    request.add_target_storage_types(replicas[index].storage_type);
    request.add_target_storage_ids(replicas[index].storage_id);
  }

  std::size_t culprit = 0;
  try {
    Socket socket("DataNode", replicas.front().transfer, settings.connect_timeout,
                  settings.datanode_timeout + timeout_per_node * std::ssize(replicas));
    const wire::TransferReply reply = start_transfer(socket, wire::write_block, request, located, client);
    if (reply.status() == wire::success) return socket;
    const auto named = std::ranges::find(replicas, reply.first_bad_node(), &Replica::name);
    if (named != replicas.end()) culprit = named - replicas.begin();
    fail(Error::Kind::unavailable, "the DataNode at {} did not take a new block", replicas[culprit].name);
  } catch (const Error& error) {
    throw PipelineError(error.what(), culprit);
  }
}

void append_checksums(std::string_view data, std::size_t chunk_size, Buffer& into) {
  for (std::size_t at = 0; at < data.size(); at += chunk_size) {
    wire::store_big_endian(into.room(wire::checksum_size), crc32c(data.substr(at, chunk_size)));
    into.resize(into.size() + wire::checksum_size);
  }
}

}  // namespace

BlockWriter::BlockWriter(const LocatedBlock& located, std::uint32_t chunk_size, const std::string& client,
                         const Settings& settings)
    : block_(located.block),
      replicas_(located.replicas),
      chunk_size_(chunk_size),
      socket_(open_pipeline(located, chunk_size, client, settings)) {}

// A packet must start where a chunk does. Sending a partial chunk at once, and again with the next packet,
// spares a flush a packet of its own.
void BlockWriter::write(std::string_view bytes) {
  const auto lock = lock_healthy();
  while (!bytes.empty()) {
    if (sent_ - acknowledged_ >= max_outstanding) await_acks(max_outstanding / 2);
    const std::size_t repeated = partial_chunk_.size();
    const std::size_t filling = repeated == 0 ? 0 : std::min(chunk_size_ - repeated, bytes.size());
    partial_chunk_ += bytes.substr(0, filling);
    bytes.remove_prefix(filling);

    // The last packet takes in a small rest.
    const std::size_t most = std::max(packet_size - packet_size % chunk_size_, chunk_size_);
    const std::string_view body = bytes.size() <= most + most / 4 ? bytes : bytes.substr(0, most);
    bytes.remove_prefix(body.size());
    send({.sequence = sent_++, .offset = block_.size - repeated, .head = partial_chunk_, .body = body});
    block_.size += filling + body.size();
    if (partial_chunk_.size() % chunk_size_ == 0) {
      partial_chunk_ = body.substr(body.size() - body.size() % chunk_size_);
    }
  }
}

void BlockWriter::flush(bool durable) {
  const auto lock = lock_healthy();
  if (durable) send({.sequence = sent_++, .offset = block_.size, .sync = true});
  await_acks(0);
}

void BlockWriter::finish() {
  const auto lock = lock_healthy();
  send({.sequence = sent_++, .offset = block_.size, .sync = true, .last = true});
  await_acks(0);
}

void BlockWriter::keep_alive() {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || failure_ || !std::exchange(idle_, true)) return;
  try {
    while (socket_.readable()) receive_ack();
    if (socket_.writable()) send({.sequence = heartbeat_sequence});
  } catch (const Error& error) {
    failure_ = error;
  }
}

std::unique_lock<std::mutex> BlockWriter::lock_healthy() {
  std::unique_lock lock(mutex_);
  if (failure_) throw Error(*failure_);
  return lock;
}

// The layout: the size of all but the header (4 bytes, counting themselves), the size of the header
// (2 bytes), the header, the checksums, the data.
void BlockWriter::send(const Packet& packet) {
  const std::size_t size = packet.head.size() + packet.body.size();
  wire::PacketHeader header;
  header.set_offset(static_cast<std::int64_t>(packet.offset));
  header.set_sequence(packet.sequence);
  header.set_last(packet.last);
  header.set_size(static_cast<std::int32_t>(size));
  header.set_sync(packet.sync);
  const std::size_t header_size = header.ByteSizeLong();
  const std::size_t checksums_size = (size + chunk_size_ - 1) / chunk_size_ * wire::checksum_size;

  Buffer front;
  char* start = front.room(6 + header_size + checksums_size);
  wire::store_big_endian(start, 4 + checksums_size + size);
  start[4] = 0;
  start[5] = static_cast<char>(header_size);
  header.SerializeToArray(start + 6, static_cast<int>(header_size));
  front.resize(6 + header_size);
  append_checksums(packet.head, chunk_size_, front);
  append_checksums(packet.body, chunk_size_, front);
  socket_.send({front.view(), packet.head, packet.body});
  idle_ = false;
}

void BlockWriter::await_acks(std::int64_t still_outstanding) {
  while (sent_ - acknowledged_ > still_outstanding) receive_ack();
}

void BlockWriter::receive_ack() {
  const auto ack = wire::parse<wire::Ack>(socket_.receive_delimited());
  const std::size_t count = std::min<std::size_t>(ack.statuses_size(), replicas_.size());
  for (std::size_t index = 0; index < count; ++index) {
    const std::uint32_t status = ack.statuses(static_cast<int>(index));
    if (status == wire::success) continue;
    throw PipelineError(
        fmt::format("the DataNode at {} {}", replicas_[index].name,
                    status == wire::checksum_error ? "got damaged data" : "failed in mid-block"),
        index);
  }
  if (ack.sequence() == heartbeat_sequence) return;
  if (ack.sequence() != acknowledged_ || count < replicas_.size()) socket_.give_up("sent a wrong ack");
  ++acknowledged_;
}

}  // namespace outfall::hdfs
