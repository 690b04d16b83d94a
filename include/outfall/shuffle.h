#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "outfall/spout.h"

// What carries tuples between workers. It only keeps messages in order; the ledger decides which of them
// count. docs/shuffle.md has the reasons.
namespace outfall {

// The way to one bolt, with a partition for each of its tasks.
struct Channel {
  std::string name;
  int partitions = 0;
};

// Safe on any thread. Every wait is bounded, and after an exception no batch is confirmed.
class ShuffleSender {
 public:
  virtual ~ShuffleSender() = default;
  // Copies the message, and may wait for room. `channel` is an index among those that it was made for.
  virtual void send(std::size_t channel, int partition, std::uint64_t batch, std::string_view label,
                    std::string_view message) = 0;
  // Returns once each message of the batch is durable, and is there only once.
  virtual void confirm(std::uint64_t batch) = 0;
};

// Takes the place of the output of a spout that reads channels. Calls come within the spout's own.
class Mailbox {
 public:
  enum class Fate {
    committed,
    dropped,
    open,  // The partition waits at this message, and the spout asks again.
  };

  virtual ~Mailbox() = default;
  // This worker now reads exactly these partitions of the channel.
  virtual void hold(std::string_view channel, const std::set<int>& partitions) = 0;
  [[nodiscard]] virtual Fate fate(std::string_view channel, std::string_view label) = 0;
  virtual void take(std::string_view channel, int partition, std::string_view message) = 0;
};

// Checked options. Making one touches no server. Safe on any thread.
class Shuffle {
 public:
  struct End {
    std::string split;
    std::int64_t offset = 0;
  };

  virtual ~Shuffle() = default;

  // A legal name for a channel, which differs if the last 32 characters of `words` do.
  [[nodiscard]] virtual std::string name_for(std::string_view words) const = 0;
  [[nodiscard]] virtual std::size_t largest_message() const = 0;

  // Tries each address and permission, and leaves nothing behind.
  virtual void check() = 0;
  [[nodiscard]] virtual bool exists(const Channel& channel) = 0;
  // Returns once it can be used, also if another has created it. Nothing in it expires.
  virtual void create(const Channel& channel) = 0;
  // By partition: the position after all that has been confirmed.
  [[nodiscard]] virtual std::vector<End> ends(const Channel& channel) = 0;
  // Deletes what lies before these positions.
  virtual void trim(const Positions& positions) = 0;

  [[nodiscard]] virtual std::unique_ptr<ShuffleSender> make_sender(const std::vector<Channel>& channels,
                                                                   std::size_t memory) = 0;
  // Its tasks share the partitions out among workers, and never end. With no mailbox, none may be made.
  [[nodiscard]] virtual std::shared_ptr<Source> make_source(const std::vector<Channel>& channels,
                                                            Mailbox* mailbox) = 0;
};

}  // namespace outfall
