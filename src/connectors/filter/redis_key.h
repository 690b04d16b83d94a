#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "base/periodic.h"
#include "connectors/filter/members.h"
#include "redis/client.h"

namespace outfall::filter {

// The members of a list or a set in Redis, read again and again. All tasks of a filter share it.
class RedisKey {
 public:
  // From the operand of `in`. Touches no server.
  explicit RedisKey(const Setting& in);

  // Throws unless the key can be read.
  void check() const;
  // Returns once the members have been read, and keeps them fresh from then on, within `memory`.
  void follow(std::size_t memory);
  // The last that were read whole. Reports to `task` why they are old, if they are.
  [[nodiscard]] std::shared_ptr<const Members> latest(TaskContext& task);

 private:
  enum class Kind : std::uint8_t { missing, list, set };

  [[nodiscard]] Kind kind_in(redis::Client& client) const;
  [[nodiscard]] std::shared_ptr<const Members> read();
  // False if the key changed in a way that may have hidden members.
  bool read_list(Members& members);
  bool read_set(Members& members);
  void add_page(const redis::Reply& page, Members& members) const;
  void refresh();

  const Setting options_;
  const std::string key_;
  const Duration refresh_every_;
  const bool allow_empty_;
  redis::Client client_;
  const std::string name_;  // For messages.
  std::size_t most_bytes_ = 0;

  std::mutex mutex_;
  std::shared_ptr<const Members> latest_;
  std::string trouble_;
  std::exception_ptr failure_;  // Of a first read.
  Clock::time_point failed_at_;
  std::optional<Periodic> refresher_;
};

}  // namespace outfall::filter
