#pragma once

#include <string>
#include <string_view>

#include "net/socket.h"
#include "store/hdfs/wire.h"

// The messages of Hadoop RPC, as bytes.
namespace outfall::hdfs {

enum ReplyStatus : std::uint32_t { succeeded = 0, refused = 1 };

struct Reply {
  wire::ReplyHeader header;
  std::string body;
};

// A call: its length, its header and its messages.
[[nodiscard]] std::string encode_call(std::int32_t call_id, std::string_view client_id, int retry_count,
                                      std::initializer_list<std::string_view> messages);
// `bytes` is what follows a reply's length.
[[nodiscard]] Reply decode_reply(std::string_view bytes, std::int32_t call_id);
[[nodiscard]] Reply receive_reply(net::Socket& socket, std::int32_t call_id);

}  // namespace outfall::hdfs
