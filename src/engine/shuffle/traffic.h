#pragma once

#include <optional>

#include "engine/coordinator.h"
#include "engine/shuffle/exchange.h"
#include "ledger/run.h"

// What the ledger knows of a shuffle. Each run has a split for each hop, whose position is the last batch
// that the run has committed, and how many tuples it has sent and received.
namespace outfall {

// The move that commits a batch's messages.
[[nodiscard]] Range record_traffic(const Exchange& exchange, std::size_t hop, Run& run, std::uint64_t batch,
                                   Traffic traffic);
// Zero if the sender has committed nothing.
[[nodiscard]] std::uint64_t last_batch_sent(const Exchange& exchange, std::size_t hop, Run& run,
                                            const std::string& sender);
// Of all runs; in one hop, or in all.
[[nodiscard]] Traffic total_traffic(Run& run, std::int64_t generation, std::optional<std::size_t> hop = {});

// What has been committed to one hop up to now, on its way to the bolt.
class Crossing {
 public:
  Crossing(const Exchange& exchange, std::size_t hop, Run& run);

  [[nodiscard]] const std::vector<Shuffle::End>& ends() const { return ends_; }
  // Whether the bolt's work on all of it is committed.
  [[nodiscard]] bool is_over(Run& run) const;
  // Once it is over: how many of its tuples never arrived. Only one caller is told, and only once.
  [[nodiscard]] std::int64_t write_off_missing(Run& run) const;

 private:
  const Exchange& exchange_;
  const std::size_t hop_;
  const std::int64_t sent_;
  const std::vector<Shuffle::End> ends_;
};

// Holds partitions back from being complete, until what was on its way to them has passed through every hop.
class Quarantine {
 public:
  explicit Quarantine(const Exchange& exchange) : exchange_(exchange) {}

  // Does nothing while it holds others.
  void admit(std::vector<std::string> partitions);
  // Those that have waited long enough. They are then forgotten.
  [[nodiscard]] std::set<std::string> release(Run& run);

 private:
  const Exchange& exchange_;
  std::vector<std::string> held_;
  std::size_t hop_ = 0;
  std::optional<Crossing> crossing_;
};

}  // namespace outfall
