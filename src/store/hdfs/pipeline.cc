#include "store/hdfs/pipeline.h"

#include <algorithm>

#include "base/checksum.h"
#include "base/endian.h"
#include "store/hdfs/wire.h"

namespace outfall::hdfs {
namespace {

// Each DataNode waits this much longer than the next one, so that the right one is blamed.
constexpr std::chrono::seconds timeout_per_node{5};

void add_target(auto& request, const Replica& replica) {
  request.add_targets(replica.description);
  request.add_target_storage_types(replica.storage_type);
  request.add_target_storage_ids(replica.storage_id);
}

// What the connection itself shows is the first DataNode's fault.
template <class Step>
auto blaming_the_first(Step&& step) try {
  return step();
} catch (const PipelineError&) {
  throw;
} catch (const Error& error) {
  if (error.kind() != Error::Kind::unavailable) throw;
  throw PipelineError(error.what(), 0);
}

net::Socket open(Client& client, const LocatedBlock& located, std::uint32_t chunk_size, Pipeline::Stage stage,
                 Pipeline::Recovery recovery) {
  const std::vector<Replica>& replicas = located.replicas;
  wire::WriteRequest request;
  request.set_stage(static_cast<std::uint32_t>(stage));
  request.set_pipeline_size(replicas.size());
  request.set_min_bytes_received(located.block.size);
  request.set_max_bytes_received(recovery.sent);
  request.set_latest_generation(recovery.generation);
  request.mutable_checksum()->set_type(wire::crc32c_checksum);
  request.mutable_checksum()->set_chunk_size(chunk_size);
  request.set_storage_type(replicas.front().storage_type);
  request.set_storage_id(replicas.front().storage_id);
  for (std::size_t index = 1; index < replicas.size(); ++index) add_target(request, replicas[index]);

  net::Socket socket =
      client.connect(replicas.front(), located.token,
                     client.settings().datanode_timeout + timeout_per_node * std::ssize(replicas));
  const wire::TransferReply reply =
      start_transfer(socket, wire::write_block, request, located, client.namenode().client_name());
  if (reply.status() == wire::success) return socket;
  const auto named = std::ranges::find(replicas, reply.first_bad_node(), &Replica::name);
  const std::size_t culprit = named == replicas.end() ? 0 : named - replicas.begin();
  throw PipelineError(fmt::format("the DataNode at {} did not take the block", replicas[culprit].name),
                      culprit);
}

}  // namespace

// The layout: the size of all but the header (4 bytes, counting themselves), the size of the header
// (2 bytes), the header, the checksums, the data.
Buffer Packet::encode_front(std::size_t chunk_size) const {
  const std::size_t size = head.size() + body.size();
  wire::PacketHeader header;
  header.set_offset(static_cast<std::int64_t>(offset));
  header.set_sequence(sequence);
  header.set_last(last);
  header.set_size(static_cast<std::int32_t>(size));
  header.set_sync(sync);
  const std::size_t header_size = header.ByteSizeLong();
  const std::size_t checksums_size = (size + chunk_size - 1) / chunk_size * wire::checksum_size;
  const std::size_t data_start = 6 + header_size + checksums_size;

  Buffer bytes;
  char* const start = bytes.room(data_start + head.size());
  store_big_endian(start, 4 + checksums_size + size);
  start[4] = 0;
  start[5] = static_cast<char>(header_size);
  std::ignore = header.SerializeToArray(start + 6, static_cast<int>(header_size));
  bytes.resize(data_start);
  bytes.append(head);
  std::string_view rest = body;
  std::size_t filled = head.size();
  std::uint32_t before = crc32c(head);
  for (char* at = start + 6 + header_size; at < start + data_start; at += wire::checksum_size) {
    const std::string_view piece = rest.substr(0, chunk_size - std::exchange(filled, 0));
    store_big_endian(at, crc32c(piece, std::exchange(before, 0)));
    rest.remove_prefix(piece.size());
  }
  return bytes;
}

Pipeline::Pipeline(Client& client, const LocatedBlock& located, std::uint32_t chunk_size, Stage stage,
                   Recovery recovery)
    : replicas_(located.replicas),
      heartbeat_period_(client.settings().datanode_timeout / 4),
      socket_(blaming_the_first([&] { return open(client, located, chunk_size, stage, recovery); })) {}

void Pipeline::send(std::string_view front, std::string_view body) try {
  socket_.send({front, body});
} catch (const Error& error) {
  // The first DataNode may have hung up over a later one, which its last ack then names.
  while (has_ack()) static_cast<void>(receive_ack());
  throw PipelineError(error.what(), 0);
}

void Pipeline::send_heartbeat() {
  if (socket_.writable()) send(Packet().encode_front(1).view());
}

std::int64_t Pipeline::receive_ack() {
  return blaming_the_first([&] {
    // Else the first DataNode would give up on us before it has given up on one that stalls, and be blamed.
    for (auto waited = heartbeat_period_; !socket_.readable(heartbeat_period_); waited += heartbeat_period_) {
      if (waited >= socket_.timeout()) socket_.time_out();
      send_heartbeat();
    }
    const auto ack = wire::parse<wire::Ack>(socket_.receive_delimited());
    const std::size_t count = std::min<std::size_t>(ack.statuses_size(), replicas_.size());
    // From the last, as Hadoop's own client does.
    for (std::size_t index = count; index-- > 0;) {
      const std::uint32_t status = ack.statuses(static_cast<int>(index));
      if (status == wire::success) continue;
      throw PipelineError(
          fmt::format("the DataNode at {} {}", replicas_[index].name,
                      status == wire::checksum_error ? "got damaged data" : "failed in mid-block"),
          index);
    }
    if (count < replicas_.size() && ack.sequence() != Packet::heartbeat) socket_.give_up("sent a wrong ack");
    return ack.sequence();
  });
}

void copy_replica(Client& client, const LocatedBlock& located, const Replica& from, const Replica& to) {
  wire::CopyRequest request;
  add_target(request, to);
  // The reply comes only after the whole copy.
  net::Socket socket = client.connect(from, located.token, 2 * client.settings().datanode_timeout);
  const auto reply =
      start_transfer(socket, wire::copy_block, request, located, client.namenode().client_name());
  if (reply.status() != wire::success) socket.give_up("could not copy the block to " + to.name);
}

}  // namespace outfall::hdfs
