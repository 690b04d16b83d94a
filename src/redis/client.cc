#include "redis/client.h"

#include <fcntl.h>
#include <hiredis/hiredis.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <optional>

#include "base/fail.h"
#include "base/host.h"
#include "base/server_url.h"
#include "base/text.h"
#include "base/times.h"

namespace outfall::redis {
namespace {

Server parse_server(std::string_view text) {
  const ServerUrl url = parse_server_url(text);
  if (url.scheme == "rediss") {
    fail(Error::Kind::usage, "TLS to Redis is not supported: use redis://, if need be through a tunnel");
  }
  Server server{.url = fmt::format("{}://{}{}", url.scheme, url.host_and_port(), url.rest),
                .user = url.user,
                .password = url.password};
  std::string database;
  if (url.scheme == "unix" && url.host.empty() && !url.rest.empty()) {
    const std::size_t query = url.rest.find("?db=");
    server.socket = url.rest.substr(0, query);
    if (query != std::string::npos) database = url.rest.substr(query + 4);
  } else if (url.scheme == "redis" && !url.host.empty()) {
    server.host = url.host;
    server.port = url.port == 0 ? 6379 : url.port;
    if (!url.rest.empty()) database = url.rest.substr(1);
  } else {
    fail(Error::Kind::usage, "expected redis://HOST[:PORT][/DATABASE] or unix:///PATH");
  }
  if (!url.user.empty() && url.password.empty()) {
    fail(Error::Kind::usage, "a password follows a colon, as in redis://:PASSWORD@HOST");
  }
  server.database = database.empty() ? 0 : parse_integer(database).value_or(-1);
  if (server.database < 0) fail(Error::Kind::usage, "a Redis database is a number, as in redis://HOST/2");
  return server;
}

std::string encode(const std::vector<Command>& commands) {
  std::string bytes;
  for (const Command& command : commands) {
    bytes += fmt::format("*{}\r\n", command.size());
    for (const std::string& word : command) bytes += fmt::format("${}\r\n{}\r\n", word.size(), word);
  }
  return bytes;
}

Reply decode(const redisReply& raw) {
  if (raw.type == REDIS_REPLY_NIL) return {};
  if (raw.type == REDIS_REPLY_INTEGER) return {.kind = Reply::Kind::integer, .integer = raw.integer};
  if (raw.type != REDIS_REPLY_ARRAY) return {.kind = Reply::Kind::text, .text = {raw.str, raw.len}};
  Reply list{.kind = Reply::Kind::list};
  list.items.reserve(raw.elements);
  for (const redisReply* item : std::span(raw.element, raw.elements)) list.items.push_back(decode(*item));
  return list;
}

Error::Kind kind_of_refusal(std::string_view refusal) {
  constexpr std::array passing{"LOADING", "BUSY", "TRYAGAIN", "MASTERDOWN", "READONLY", "ERR max number"};
  const bool passes =
      std::ranges::any_of(passing, [&](const char* start) { return refusal.starts_with(start); });
  return passes ? Error::Kind::unavailable : Error::Kind::failed;
}

}  // namespace

Server Server::of(const Setting& option) {
  const std::string& text = option.text();
  try {
    return parse_server(text);
  } catch (const Error& error) {
    option.refuse(error.what());
  }
}

Client::Client(Server server, Duration timeout)
    : server_(std::move(server)), timeout_(timeout), connection_(nullptr, redisFree) {}

Reply Client::call(const Command& command) { return std::move(call_all({command}).front()); }

std::vector<Reply> Client::call_all(const std::vector<Command>& commands) {
  if (connection_) {
    try {
      return exchange(commands);
    } catch (const Error&) {
      if (connection_ || timed_out_) throw;
    }
  }
  connect();
  return exchange(commands);
}

void Client::connect() {
  const timeval limit{.tv_sec = timeout_.count() / 1000, .tv_usec = timeout_.count() % 1000 * 1000};
  connection_.reset(server_.socket.empty()
                        ? redisConnectWithTimeout(server_.host.c_str(), server_.port, limit)
                        : redisConnectUnixWithTimeout(server_.socket.c_str(), limit));
  if (!connection_) throw std::bad_alloc();
  if (connection_->err != 0 || redisSetTimeout(connection_.get(), limit) != REDIS_OK)
    lose(connection_->errstr);
  fcntl(connection_->fd, F_SETFD, FD_CLOEXEC);

  std::vector<Command> greeting;
  if (!server_.user.empty()) {
    greeting.push_back({"AUTH", server_.user, server_.password});
  } else if (!server_.password.empty()) {
    greeting.push_back({"AUTH", server_.password});
  }
  if (server_.database != 0) greeting.push_back({"SELECT", std::to_string(server_.database)});
  try {
    exchange(greeting);
  } catch (const Error&) {
    connection_.reset();
    throw;
  }
}

std::vector<Reply> Client::exchange(const std::vector<Command>& commands) {
  // Not through hiredis, whose writes raise SIGPIPE in a program that has not ignored it.
  const std::string request = encode(commands);
  for (std::string_view rest = request; !rest.empty();) {
    const ssize_t count = TEMP_FAILURE_RETRY(send(connection_->fd, rest.data(), rest.size(), MSG_NOSIGNAL));
    if (count < 0) lose(system_message(errno));
    rest.remove_prefix(count);
  }
  std::vector<Reply> replies;
  std::optional<Error> refusal;
  for (const Command& command : commands) {
    void* received = nullptr;
    errno = 0;
    if (redisGetReply(connection_.get(), &received) != REDIS_OK) lose(connection_->errstr);
    const std::unique_ptr<redisReply, void (*)(void*)> raw(static_cast<redisReply*>(received),
                                                           freeReplyObject);
    replies.push_back(decode(*raw));
    if (raw->type == REDIS_REPLY_ERROR && !refusal) {
      const std::string& why = replies.back().text;
      refusal.emplace(kind_of_refusal(why),
                      fmt::format("{} refused {}: {}", server_.url, command.front(), why));
    }
  }
  if (refusal) throw Error(*refusal);
  return replies;
}

void Client::lose(std::string_view cause) {
  timed_out_ = errno == EAGAIN;
  const std::string why = timed_out_ ? "no answer in " + show_duration(timeout_) : std::string(cause);
  connection_.reset();
  fail(Error::Kind::unavailable, "cannot reach {}: {}", server_.url, why);
}

}  // namespace outfall::redis
