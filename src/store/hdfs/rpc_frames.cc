#include "store/hdfs/rpc_frames.h"

#include "base/endian.h"

namespace outfall::hdfs {

std::string encode_call(std::int32_t call_id, std::string_view client_id, int retry_count,
                        std::initializer_list<std::string_view> messages) {
  constexpr std::uint32_t protobuf_kind = 2;
  wire::CallHeader header;
  header.set_kind(protobuf_kind);
  header.set_operation(0);
  header.set_call_id(call_id);
  header.set_client_id(std::string(client_id));
  header.set_retry_count(retry_count);

  std::string bytes = std::string(4, '\0') + wire::delimited(header.SerializeAsString());
  for (const std::string_view message : messages) bytes += wire::delimited(message);
  store_big_endian(bytes.data(), bytes.size() - 4);
  return bytes;
}

Reply decode_reply(std::string_view bytes, std::int32_t call_id) try {
  ByteCursor rest(bytes);
  Reply reply{wire::parse<wire::ReplyHeader>(rest.bytes(rest.varint()))};
  // Any other status ends the connection, and may be about the connection and not the call.
  if (reply.header.status() <= refused && reply.header.call_id() != static_cast<std::uint32_t>(call_id))
    fail(Error::Kind::unavailable, "the server answered another call");
  if (reply.header.status() == succeeded) reply.body = rest.bytes(rest.varint());
  return reply;
} catch (const Failure&) {
  fail(Error::Kind::unavailable, "the server sent a damaged reply");
}

Reply receive_reply(net::Socket& socket, std::int32_t call_id) {
  constexpr std::uint32_t max_reply_size = 128 << 20;
  const std::uint32_t size = socket.receive_number(4);
  if (size > max_reply_size) {
    fail(Error::Kind::failed, "{} does not speak Hadoop RPC: use the RPC port, often 8020 or 9000",
         socket.peer());
  }
  return decode_reply(socket.receive(size), call_id);
}

}  // namespace outfall::hdfs
