#include "store/hdfs/rpc.h"

#include <random>

#include "base/endian.h"
#include "base/text.h"
#include "net/kerberos.h"
#include "outfall/log.h"
#include "store/hdfs/backoff.h"
#include "store/hdfs/refusal.h"
#include "store/hdfs/rpc_frames.h"
#include "store/hdfs/rpc_login.h"
#include "store/not_ready.h"

namespace outfall::hdfs {
namespace {

using namespace std::literals;

constexpr std::int32_t context_call_id = -3;
// A server closes a connection after twice this, and we would rather not race it.
constexpr auto max_idle_time = 10s;
// Long enough for an ordinary fail-over, which open files then outlive.
constexpr std::chrono::milliseconds longest_patience = 20s;

std::string random_client_id() {
  std::random_device random;
  std::string id(16, '\0');
  for (std::size_t at = 0; at < id.size(); at += 4) store_big_endian(&id[at], random());
  return id;
}

}  // namespace

struct RpcClient::Call {
  std::string method;  // Its encoded header.
  std::string_view request;
  Effect effect;
  std::int32_t id;
  int attempts = 0;
  bool may_have_run = false;
  // Of the last round.
  bool told_to_wait = false;
  std::vector<std::string> problems;
};

RpcClient::RpcClient(Protocol protocol, std::vector<net::Address> servers, const Settings& settings,
                     std::string token)
    : protocol_(protocol),
      servers_(std::move(servers)),
      settings_(settings),
      token_(std::move(token)),
      client_id_(random_client_id()) {}

std::string RpcClient::call(std::string_view method, std::string_view request, Effect effect) {
  if (settings_.kerberos && settings_.kerberos->user.keytab.empty()) net::renew_ticket_cache();
  wire::MethodHeader header;
  header.set_method(std::string(method));
  header.set_protocol(std::string(protocol_.name));
  header.set_version(1);
  Call call{header.SerializeAsString(), request, effect, static_cast<std::int32_t>(calls_++ & INT32_MAX)};

  Backoff backoff(std::min(longest_patience, settings_.rpc_timeout));
  for (bool first = true;; first = false) {
    if (std::optional<std::string> reply = try_servers(call)) return std::move(*reply);
    const std::string problems = join(call.problems, "; ");
    if (!call.told_to_wait) throw Error(Error::Kind::unavailable, problems);
    if (first) log::warn(problems + "; waiting");
    if (!backoff.wait()) throw NotReady(problems);
  }
}

// Every attempt has the same client id and call id, by which the server knows a call that it has run.
std::optional<std::string> RpcClient::try_servers(Call& call) {
  call.problems.clear();
  call.told_to_wait = false;
  std::size_t server = active_;
  // Each server gets one attempt, and a lost reply earns one more.
  for (std::size_t tried = 0; tried < servers_.size() + (call.may_have_run ? 1 : 0); ++tried) {
    if (tried > 0) server = (server + 1) % servers_.size();
    std::optional<net::Socket> socket;
    Reply reply;
    try {
      socket = take_connection(server);
      socket->send({encode_call(call.id, client_id_, call.attempts++, {call.method, call.request})});
      reply = receive_reply(*socket, call.id);
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::unavailable) throw;
      call.may_have_run |= socket.has_value();
      if (std::ranges::count(call.problems, error.what()) == 0) call.problems.emplace_back(error.what());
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
      // With no other to take over, the URL names one NameNode where it should name the service.
      call.told_to_wait = servers_.size() > 1;
      call.problems.push_back(peer + " is on standby");
      continue;
    }
    active_ = server;
    if (refusal.reason() == Refusal::Reason::not_ready) {
      call.told_to_wait = true;
      call.problems = {refusal.what()};
      return {};
    }
    // A server forgets calls, as in a restart. Then our own first attempt may be what is in the way.
    if (call.may_have_run && call.effect == Effect::once)
      fail(Error::Kind::unavailable, "{} gave no reply or closed the connection, and on the next attempt: {}",
           peer, refusal.what());
    throw Refusal(refusal);
  }
  return {};
}

net::Socket RpcClient::take_connection(std::size_t server) {
  {
    const std::lock_guard lock(mutex_);
    const auto oldest = std::chrono::steady_clock::now() - max_idle_time;
    std::erase_if(idle_, [&](const Idle& idle) { return idle.server != server || idle.since < oldest; });
    while (!idle_.empty()) {
      net::Socket socket = std::move(idle_.back().socket);
      idle_.pop_back();
      if (!socket.readable()) return socket;
    }
  }
  return connect(server);
}

net::Socket RpcClient::connect(std::size_t server) {
  net::Socket socket(protocol_.role, servers_[server], settings_.connect_timeout, settings_.rpc_timeout);
  wire::ConnectionContext context;
  if (const std::string user = log_in_to_rpc(socket, servers_[server], settings_, token_); !user.empty())
    context.mutable_user()->set_effective(user);
  context.set_protocol(std::string(protocol_.name));
  socket.send({encode_call(context_call_id, client_id_, -1, {context.SerializeAsString()})});
  return socket;
}

void RpcClient::put_back(net::Socket socket, std::size_t server) {
  const std::lock_guard lock(mutex_);
  idle_.push_back({std::move(socket), server, std::chrono::steady_clock::now()});
}

}  // namespace outfall::hdfs
