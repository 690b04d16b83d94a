#include "store/hdfs/rpc.h"

#include <google/protobuf/io/coded_stream.h>

#include <random>

#include "base/text.h"
#include "store/hdfs/refusal.h"
#include "store/hdfs/wire.h"

namespace outfall::hdfs {
namespace {

using namespace std::literals;

// Version 9, the default service class, and no SASL.
constexpr std::string_view preamble = "hrpc\x09\0\0"sv;
constexpr std::int32_t context_call_id = -3;
constexpr std::uint32_t protobuf_kind = 2;
constexpr std::uint32_t max_reply_size = 128 << 20;
// A server closes a connection after twice this, and we would rather not race it.
constexpr auto max_idle_time = 10s;

enum ReplyStatus : std::uint32_t { succeeded = 0, refused = 1 };

std::string random_client_id() {
  std::random_device random;
  std::string id(16, '\0');
  for (std::size_t at = 0; at < id.size(); at += 4) wire::store_big_endian(&id[at], random());
  return id;
}

std::string frame(std::initializer_list<std::string_view> messages) {
  std::string bytes(4, '\0');
  for (const std::string_view message : messages) bytes += wire::delimited(message);
  wire::store_big_endian(bytes.data(), bytes.size() - 4);
  return bytes;
}

struct Reply {
  wire::ReplyHeader header;
  std::string body;
};

Reply receive_reply(Socket& socket, std::int32_t call_id) {
  const std::uint32_t size = socket.receive_number(4);
  if (size > max_reply_size) {
    fail(Error::Kind::failed, "{} does not speak Hadoop RPC: use the RPC port, often 8020 or 9000",
         socket.peer());
  }
  const std::string bytes = socket.receive(size);
  google::protobuf::io::CodedInputStream input(reinterpret_cast<const std::uint8_t*>(bytes.data()),
                                               static_cast<int>(size));
  const auto next_message = [&] {
    int length = 0;
    std::string message;
    if (!input.ReadVarintSizeAsInt(&length) || !input.ReadString(&message, length)) {
      socket.give_up("sent a damaged reply");
    }
    return message;
  };
  Reply reply{wire::parse<wire::ReplyHeader>(next_message())};
  // Any other status ends the connection, and may be about the connection and not the call.
  if (reply.header.status() <= refused && reply.header.call_id() != static_cast<std::uint32_t>(call_id)) {
    socket.give_up("answered another call");
  }
  if (reply.header.status() == succeeded) reply.body = next_message();
  return reply;
}

}  // namespace

RpcClient::RpcClient(Protocol protocol, std::vector<Address> servers, const Settings& settings)
    : protocol_(protocol),
      servers_(std::move(servers)),
      settings_(settings),
      client_id_(random_client_id()) {}

// Every attempt has the same client id and call id, by which the server knows a call that it has run.
std::string RpcClient::call(std::string_view method, std::string_view request, Effect effect) {
  wire::MethodHeader method_header;
  method_header.set_method(std::string(method));
  method_header.set_protocol(std::string(protocol_.name));
  method_header.set_version(1);
  const auto call_id = static_cast<std::int32_t>(calls_++ & INT32_MAX);

  std::vector<std::string> problems;
  bool may_have_run = false;
  std::size_t server = active_;
  // Each server gets one attempt, and a lost reply earns one more.
  for (int attempt = 0; attempt < std::ssize(servers_) + (may_have_run ? 1 : 0); ++attempt) {
    if (attempt > 0) server = (server + 1) % servers_.size();
    std::optional<Socket> socket;
    Reply reply;
    try {
      socket = take_connection(server);
      socket->send({frame({call_header(call_id, attempt), method_header.SerializeAsString(), request})});
      reply = receive_reply(*socket, call_id);
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::unavailable) throw;
      may_have_run |= socket.has_value();
      if (problems.empty() || problems.back() != error.what()) problems.emplace_back(error.what());
      continue;
    }

    const std::string peer = socket->peer();
    if (reply.header.status() <= refused) put_back(std::move(*socket), server);
    if (reply.header.status() == succeeded) {
      active_ = server;
      return std::move(reply.body);
    }
    const Refusal refusal = translate_exception(reply.header.exception(), reply.header.message());
    if (refusal.reason() == Refusal::Reason::standby) {
      problems.push_back(peer + " is on standby");
      continue;
    }
    active_ = server;
    // A server forgets calls, as in a restart. Then our own first attempt may be what is in the way.
    if (may_have_run && effect == Effect::once) {
      fail(Error::Kind::unavailable, "{}, and on the next attempt: {}", join(problems, "; "), refusal.what());
    }
    throw Refusal(refusal);
  }
  throw Error(Error::Kind::unavailable, join(problems, "; "));
}

Socket RpcClient::take_connection(std::size_t server) {
  {
    const std::lock_guard lock(mutex_);
    const auto oldest = std::chrono::steady_clock::now() - max_idle_time;
    std::erase_if(idle_, [&](const Idle& idle) { return idle.server != server || idle.since < oldest; });
    while (!idle_.empty()) {
      Socket socket = std::move(idle_.back().socket);
      idle_.pop_back();
      if (!socket.readable()) return socket;
    }
  }
  return connect(server);
}

Socket RpcClient::connect(std::size_t server) {
  Socket socket(protocol_.role, servers_[server], settings_.connect_timeout, settings_.rpc_timeout);
  wire::ConnectionContext context;
  context.mutable_user()->set_effective(settings_.user);
  context.set_protocol(std::string(protocol_.name));
  socket.send({preamble, frame({call_header(context_call_id, -1), context.SerializeAsString()})});
  return socket;
}

void RpcClient::put_back(Socket socket, std::size_t server) {
  const std::lock_guard lock(mutex_);
  idle_.push_back({std::move(socket), server, std::chrono::steady_clock::now()});
}

std::string RpcClient::call_header(std::int32_t call_id, int retry_count) const {
  wire::CallHeader header;
  header.set_kind(protobuf_kind);
  header.set_operation(0);
  header.set_call_id(call_id);
  header.set_client_id(client_id_);
  header.set_retry_count(retry_count);
  return header.SerializeAsString();
}

}  // namespace outfall::hdfs
