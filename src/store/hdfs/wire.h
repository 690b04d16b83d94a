#pragma once

#include <string>
#include <string_view>

#include "base/fail.h"
#include "base/varint.h"
#include "hadoop.pb.h"
#include "store/hdfs/block.h"

// Encoding that RPC and data transfer share. Protobuf is heavy: no other header includes this one.
namespace outfall::hdfs::wire {

// The message after its length as a varint.
inline std::string delimited(std::string_view message) {
  Buffer bytes;
  put_varint(message.size(), bytes);
  return std::string(bytes.view()) += message;
}

template <class Message>
Message parse(std::string_view bytes) {
  Message message;
  // ParseFromArray would also print its complaint.
  if (!message.ParsePartialFromArray(bytes.data(), static_cast<int>(bytes.size())) ||
      !message.IsInitialized()) {
    fail(Error::Kind::unavailable, "the server sent a damaged reply");
  }
  return message;
}

inline void fill(Block& message, const hdfs::Block& block) {
  message.set_pool(block.pool);
  message.set_id(block.id);
  message.set_generation(block.generation);
  message.set_size(block.size);
}

// Data transfer

enum Operation : char { write_block = 80, read_block = 81, copy_block = 86 };
enum Status : std::uint32_t { success = 0, checksum_error = 2, checksum_ok = 6 };
enum ChecksumType : std::uint32_t { no_checksum = 0, crc32_checksum = 1, crc32c_checksum = 2 };
constexpr std::size_t checksum_size = 4;

// Starts a transfer with a WriteRequest, ReadRequest or CopyRequest, whose header it fills in.
template <class Request>
TransferReply start_transfer(net::Socket& socket, Operation operation, Request& request,
                             const hdfs::LocatedBlock& located, const std::string& client) {
  constexpr char version = 28;
  TransferHeader& header = *request.mutable_header();
  header.set_client(client);
  header.mutable_access()->set_token(located.token);
  fill(*header.mutable_access()->mutable_block(), located.block);
  socket.send({std::string{0, version, operation}, delimited(request.SerializeAsString())});
  return parse<TransferReply>(socket.receive_delimited());
}

}  // namespace outfall::hdfs::wire
