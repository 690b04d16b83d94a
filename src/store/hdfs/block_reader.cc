#include "store/hdfs/block_reader.h"

#include <isa-l/crc.h>

#include <array>

#include "base/checksum.h"
#include "base/endian.h"
#include "store/hdfs/refusal.h"
#include "store/hdfs/rpc.h"
#include "store/hdfs/wire.h"

namespace outfall::hdfs {
namespace {

constexpr Protocol datanode_protocol{"DataNode", "org.apache.hadoop.hdfs.protocol.ClientDatanodeProtocol"};
constexpr std::int32_t max_packet_size = 16 << 20;

std::uint32_t checksum(std::uint32_t type, std::string_view chunk) {
  if (type == wire::crc32c_checksum) return crc32c(chunk);
  return crc32_gzip_refl(0, reinterpret_cast<const unsigned char*>(chunk.data()), chunk.size());
}

}  // namespace

BlockReader::BlockReader(const LocatedBlock& located, const Replica& replica, std::uint64_t offset,
                         Client& client, std::chrono::milliseconds timeout)
    : socket_(client.connect(replica, located.token, timeout)), position_(offset), end_(located.block.size) {
  wire::ReadRequest request;
  request.set_offset(offset);
  request.set_length(end_ - offset);
  const wire::TransferReply reply =
      start_transfer(socket_, wire::read_block, request, located, client.namenode().client_name());
  if (reply.status() != wire::success) {
    socket_.give_up("cannot serve the block: " + reply.message().substr(0, reply.message().find('\n')));
  }
  checksum_type_ = reply.read().checksum().type();
  chunk_size_ = reply.read().checksum().chunk_size();
  if (checksum_type_ > wire::crc32c_checksum || chunk_size_ == 0) socket_.give_up("uses an unknown checksum");
}

// Packets hold whole chunks, so the first may start before the position and the last run past the end.
std::size_t BlockReader::read(char* into, std::size_t size) {
  if (unread_.empty()) {
    const Packet packet = receive_header();
    if (packet.offset > position_ || packet.offset + packet.size <= position_) {
      socket_.give_up("sent the wrong part of the block");
    }
    const std::size_t skipped = position_ - packet.offset;
    const std::size_t wanted = std::min<std::uint64_t>(packet.size - skipped, end_ - position_);
    const bool direct = skipped == 0 && packet.size <= size;
    receive_data(packet, direct ? into : data_.room(packet.size));
    position_ += wanted;
    if (position_ == end_) {
      // Without the empty last packet and our verdict, the DataNode would log a broken transfer.
      receive_header();
      wire::TransferReply verdict;
      verdict.set_status(wire::checksum_ok);
      socket_.send({wire::delimited(verdict.SerializeAsString())});
    }
    if (direct) return wanted;
    unread_ = {data_.data() + skipped, wanted};
  }
  const std::size_t count = unread_.copy(into, size);
  unread_.remove_prefix(count);
  return count;
}

BlockReader::Packet BlockReader::receive_header() {
  const std::uint32_t payload = socket_.receive_number(4);
  const auto header = wire::parse<wire::PacketHeader>(socket_.receive(socket_.receive_number(2)));
  if (header.size() < 0 || header.size() > max_packet_size) socket_.give_up("sent a damaged packet");
  const std::size_t size = header.size();
  const std::size_t chunks = checksum_type_ == wire::no_checksum ? 0 : (size + chunk_size_ - 1) / chunk_size_;
  const std::size_t checksums_size = chunks * wire::checksum_size;
  if (payload != 4 + checksums_size + size) socket_.give_up("sent a damaged packet");
  checksums_.resize(0);
  socket_.receive(checksums_.room(checksums_size), checksums_size);
  checksums_.resize(checksums_size);
  return {static_cast<std::uint64_t>(header.offset()), size};
}

void BlockReader::receive_data(const Packet& packet, char* into) {
  socket_.receive(into, packet.size);
  const std::string_view data(into, packet.size);
  for (std::size_t chunk = 0; chunk < checksums_.size() / wire::checksum_size; ++chunk) {
    std::array<char, wire::checksum_size> actual{};
    store_big_endian(actual.data(), checksum(checksum_type_, data.substr(chunk * chunk_size_, chunk_size_)));
    if (std::memcmp(actual.data(), checksums_.data() + chunk * actual.size(), actual.size()) != 0) {
      fail(Error::Kind::failed, "{} has a corrupt copy of a block", socket_.peer());
    }
  }
}

std::uint64_t visible_size(const LocatedBlock& located, const Settings& settings) {
  wire::BlockAccess request;
  wire::fill(*request.mutable_block(), located.block);
  std::string problem = "no DataNode has it";
  std::size_t without_replica = 0;
  for (const Replica& replica : located.replicas) {
    try {
      std::int64_t size = -1;
      const bool has_replica = unless_refused(Refusal::Reason::no_replica, [&] {
        RpcClient rpc(datanode_protocol, {replica.rpc}, settings, located.token);
        const std::string reply =
            rpc.call("getReplicaVisibleLength", request.SerializeAsString(), RpcClient::Effect::idempotent);
        size = wire::parse<wire::LengthReply>(reply).length();
      });
      if (size >= 0) return size;
      if (has_replica) problem = "it awaits recovery";
      without_replica += has_replica ? 0 : 1;
    } catch (const Error& error) {
      problem = error.what();
    }
  }
  // The writer has been given the block, but has yet to send any of it.
  if (without_replica > 0 && without_replica == located.replicas.size() && located.block.size == 0) return 0;
  fail(Error::Kind::unavailable, "the size of its open block is unknown: {}", problem);
}

}  // namespace outfall::hdfs
