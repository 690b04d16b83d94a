#include "connectors/files/claims.h"

#include <unistd.h>

#include "base/fail.h"
#include "base/host.h"
#include "outfall/log.h"

namespace outfall::files {
namespace {

using namespace std::chrono_literals;

constexpr Duration lease = 10s;
constexpr Duration renew_every = 2s;
constexpr Duration tend_every = 250ms;
constexpr Duration stuck_after = 1min;
constexpr Duration redis_timeout = 1s;
constexpr Duration reconnect_after = 3s;
// Redis serves no one else while a script runs.
constexpr std::size_t keys_per_script = 500;

// Renewing is taking again, which also brings back the claims that Redis has lost.
constexpr const char* take_script = R"(
local won = {}
for at, key in ipairs(KEYS) do
  local owner = redis.call('GET', key)
  won[at] = (not owner or owner == ARGV[1]) and 1 or 0
  if won[at] == 1 then redis.call('SET', key, ARGV[1], 'PX', ARGV[2]) end
end
return won)";

constexpr const char* release_script = R"(
for _, key in ipairs(KEYS) do
  if redis.call('GET', key) == ARGV[1] then redis.call('DEL', key) end
end
return {})";

std::string without_redis(const Error& error) {
  return fmt::format("{}; going on without claims, so workers may repeat each other's work", error.what());
}

}  // namespace

Claims::Claims(redis::Server server, const std::string& scope)
    : prefix_(fmt::format("outfall:claim:{}:", scope)),
      owner_(fmt::format("{}:{}:{}", host_name(), getpid(), random_hex(8))),
      redis_(std::move(server), redis_timeout),
      tending_(tend_every, tend_every, [this] { tend(); }) {}

std::vector<bool> Claims::take(const std::vector<std::string>& splits) {
  const std::lock_guard redis_lock(redis_mutex_);
  const std::vector<redis::Reply> answers = run(take_script, splits);
  std::vector<bool> won(splits.size());
  const std::lock_guard lock(mutex_);
  for (std::size_t at = 0; at < splits.size(); ++at) {
    won[at] = at >= answers.size() || answers[at].integer == 1;
    if (!won[at]) continue;
    held_.insert(splits[at]);
    released_.erase(splits[at]);
  }
  return won;
}

void Claims::release(const std::string& split) {
  const std::lock_guard lock(mutex_);
  released_.insert(held_.extract(split));
}

void Claims::flush() {
  const std::lock_guard redis_lock(redis_mutex_);
  std::unique_lock lock(mutex_);
  const std::vector<std::string> splits(released_.begin(), released_.end());
  released_.clear();
  lock.unlock();
  run(release_script, splits);
}

void Claims::tend() {
  flush();
  const Clock::time_point now = Clock::now();
  if (now < renew_at_ || now > active_at_.load() + stuck_after) return;
  renew_at_ = now + renew_every;
  const std::lock_guard redis_lock(redis_mutex_);
  std::unique_lock lock(mutex_);
  const std::vector<std::string> splits(held_.begin(), held_.end());
  lock.unlock();
  run(take_script, splits);
}

std::vector<redis::Reply> Claims::run(const char* script, const std::vector<std::string>& splits) {
  if (splits.empty() || Clock::now() < retry_at_) return {};
  std::vector<redis::Reply> answers;
  try {
    for (std::size_t start = 0; start < splits.size(); start += keys_per_script) {
      const std::size_t count = std::min(keys_per_script, splits.size() - start);
      redis::Command command{"EVAL", script, std::to_string(count)};
      for (const std::string& split : std::span(splits).subspan(start, count))
        command.push_back(prefix_ + split);
      command.insert(command.end(), {owner_, std::to_string(lease.count())});
      std::ranges::move(redis_.call(command).items, std::back_inserter(answers));
    }
    if (std::exchange(in_outage_, false))
      log::info(fmt::format("{} holds claims again", redis_.server().url));
  } catch (const Error& error) {
    if (!std::exchange(in_outage_, true)) log::warn(without_redis(error));
    retry_at_ = Clock::now() + reconnect_after;
  }
  return answers;
}

void check_claims(const redis::Server& server) try {
  redis::Client(server, redis_timeout).call({"EVAL", release_script, "1", "outfall:claim:check", "no one"});
} catch (const Error& error) {
  if (error.kind() != Error::Kind::unavailable) throw;
  log::warn(without_redis(error));
}

}  // namespace outfall::files
