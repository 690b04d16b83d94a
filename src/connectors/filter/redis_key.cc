#include "connectors/filter/redis_key.h"

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"

namespace outfall::filter {
namespace {

// Redis serves no one else while it gathers a page.
constexpr std::size_t page_size = 2000;
constexpr int most_tries = 5;
constexpr std::size_t largest_members = 1 << 30;

std::vector<Option> declare_options() {
  return {{.name = "redis", .required = true},
          {.name = "key", .required = true},
          {.name = "refresh", .fallback = "10s"},
          {.name = "allow_empty", .shape = Option::Shape::flag, .fallback = "false"}};
}

}  // namespace

RedisKey::RedisKey(const Setting& in)
    : options_(apply_options(in, declare_options())),
      key_(options_["key"].text()),
      refresh_every_(options_["refresh"].period()),
      allow_empty_(options_["allow_empty"].flag()),
      client_(redis::Server::of(options_["redis"])),
      name_(fmt::format("'{}' in {}", key_, client_.server().url)) {}

void RedisKey::check() const {
  redis::Client client(client_.server());
  static_cast<void>(kind_in(client));
}

void RedisKey::follow(std::size_t memory) {
  const Blocking blocking;
  const Clock::time_point asked = Clock::now();
  const std::lock_guard lock(mutex_);
  if (refresher_) return;
  // Tasks that have waited for another's try share its outcome.
  if (asked < failed_at_) std::rethrow_exception(failure_);
  // The old members are in use while the new ones are read.
  most_bytes_ = std::min(memory / 2, largest_members);
  try {
    latest_ = read();
  } catch (...) {
    failure_ = std::current_exception();
    failed_at_ = Clock::now();
    throw;
  }
  refresher_.emplace(refresh_every_, refresh_every_, [this] { refresh(); });
}

std::shared_ptr<const Members> RedisKey::latest(TaskContext& task) {
  std::unique_lock lock(mutex_);
  std::shared_ptr<const Members> members = latest_;
  const std::string trouble = std::exchange(trouble_, {});
  lock.unlock();
  if (!trouble.empty()) task.report_error(trouble);
  return members;
}

void RedisKey::refresh() try {
  std::shared_ptr<const Members> members = read();
  const std::lock_guard lock(mutex_);
  latest_.swap(members);
  trouble_.clear();
} catch (const std::exception& error) {
  const std::lock_guard lock(mutex_);
  trouble_ = fmt::format("using the members that '{}' had when it was last read: {}", key_, error.what());
}

RedisKey::Kind RedisKey::kind_in(redis::Client& client) const {
  const std::string type = client.call({"TYPE", key_}).text;
  if (type == "list") return Kind::list;
  if (type == "set") return Kind::set;
  if (type != "none") fail(Error::Kind::failed, "{} is a {}; it must be a list or a set", name_, type);
  // Redis does not tell an empty key from one that is mistyped or lost.
  if (!allow_empty_) {
    fail(Error::Kind::failed, "{} is missing or empty; fill it, or give `allow_empty: true`", name_);
  }
  return Kind::missing;
}

std::shared_ptr<const Members> RedisKey::read() {
  for (int tries = 0; tries < most_tries; ++tries) {
    auto members = std::make_shared<Members>();
    const Kind kind = kind_in(client_);
    if (kind == Kind::missing || (kind == Kind::list ? read_list(*members) : read_set(*members)))
      return members;
  }
  fail(Error::Kind::unavailable, "{} changes too often to be read whole; a set may change, but not a list",
       name_);
}

// A change between two pages would shift members past us.
bool RedisKey::read_list(Members& members) {
  client_.call_all({{"UNWATCH"}, {"WATCH", key_}});
  for (std::size_t first = 0;; first += page_size) {
    const redis::Reply page =
        client_.call({"LRANGE", key_, std::to_string(first), std::to_string(first + page_size - 1)});
    add_page(page, members);
    if (page.items.size() == page_size) continue;
    if (first == 0) return !page.items.empty();
    return client_.call_all({{"MULTI"}, {"EXEC"}}).back().kind != redis::Reply::Kind::nil;
  }
}

// A scan finds all that stay in the set meanwhile, but ends as if all were well when the set is deleted.
bool RedisKey::read_set(Members& members) {
  std::string cursor = "0";
  do {
    const std::vector<redis::Reply> replies = client_.call_all(
        {{"MULTI"}, {"SSCAN", key_, cursor, "COUNT", std::to_string(page_size)}, {"EXISTS", key_}, {"EXEC"}});
    const std::vector<redis::Reply>& results = replies.back().items;
    if (results.size() != 2 || results[0].items.size() != 2 || results[1].integer == 0) return false;
    cursor = results[0].items[0].text;
    add_page(results[0].items[1], members);
  } while (cursor != "0");
  return true;
}

void RedisKey::add_page(const redis::Reply& page, Members& members) const {
  for (const redis::Reply& member : page.items) {
    members.add(member.text);
    if (members.footprint() <= most_bytes_) continue;
    fail(Error::Kind::failed, "{} takes more than the {} that the filter has for it; raise `memory`", name_,
         show_size(most_bytes_));
  }
}

}  // namespace outfall::filter
