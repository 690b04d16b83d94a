#pragma once

#include <memory>
#include <vector>

#include "base/budget.h"
#include "engine/plan.h"

namespace outfall {

using BlockPtr = std::shared_ptr<const Block>;

// The receiving end of an edge.
class Inlet {
 public:
  virtual ~Inlet() = default;
  // Each sender will deliver each boundary once.
  virtual void add_sender() = 0;
  // May wait for room. With `chained`, the receiver runs on the caller's thread if it is idle.
  virtual void deliver(std::uint64_t batch, BlockPtr block, bool chained) = 0;
  virtual void deliver(const Boundary& boundary) = 0;
  // Behind a shuffle: whether the task is this worker's, from this point of the batch on.
  virtual void hold(std::uint64_t batch, bool held) = 0;
};

// One output stream of one task: fills blocks, and routes them to the tasks that read the stream.
class Outlet {
 public:
  // Tuples and source bytes sent.
  struct Tally {
    std::uint64_t tuples = 0;
    std::uint64_t bytes = 0;
  };

  // Blocks are charged to `queued` until their last reader lets go.
  Outlet(const Stream& stream, Budget& queued, bool from_spout, std::uint64_t batch)
      : stream_(&stream), queued_(&queued), from_spout_(from_spout), batch_(batch) {}

  void connect(const Plan::Edge& edge, std::vector<Inlet*> targets, int sender_index);

  Block& block() {
    if (!block_ || block_->full()) [[unlikely]] {
      start_block();
    }
    return *block_;
  }
  // Sends all that it holds. With `only_full`, what a grouping has split off waits to fill up, as more
  // is on its way.
  void flush(bool only_full);
  // For the shuffle, which has one route and picks the task itself. The block also holds `held_bytes`.
  void send_to(std::size_t task, std::shared_ptr<Block> block, std::size_t held_bytes) {
    routes_.front().targets.at(task)->deliver(batch_, seal(std::move(block), held_bytes), false);
  }
  void hold(std::size_t task, bool held) { routes_.front().targets.at(task)->hold(batch_, held); }
  void end_batch(const Boundary& boundary);
  [[nodiscard]] Tally take_tally() { return std::exchange(tally_, {}); }

 private:
  struct Route {
    const Plan::Edge* edge;
    std::vector<Inlet*> targets;
    std::size_t turn = 0;
    // For the groupings that look at each tuple. By target:
    std::vector<std::shared_ptr<Block>> partial;
    std::vector<std::uint64_t> sent;
    std::size_t most_rows = 0;
    std::size_t rows_expected = 0;
    CustomGrouping custom;
  };

  void start_block();
  void send_block();
  void scatter(Route& route, const BlockPtr& block);
  std::size_t choose(Route& route, const Tuple& tuple) const;
  void add_to_partial(Route& route, std::size_t target, const Tuple& tuple, const BlockPtr& block);
  void send_partial(Route& route, std::size_t target);
  BlockPtr seal(std::shared_ptr<Block> block, std::size_t held_bytes);

  const Stream* stream_;
  Budget* queued_;
  bool from_spout_;
  std::vector<Route> routes_;
  std::shared_ptr<Block> block_;
  std::size_t last_rows_ = 0;
  std::uint64_t batch_;
  Tally tally_;
};

}  // namespace outfall
