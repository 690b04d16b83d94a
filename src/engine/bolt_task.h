#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>

#include "engine/task_core.h"

namespace outfall {

// One task of a bolt: an inbox, and the bolt that drains it on whichever thread is free.
class BoltTask final : public Inlet, public ContextOver<BoltContext> {
 public:
  explicit BoltTask(TaskCore& core);
  ~BoltTask() override { note_unready(false); }

  // Makes the bolt, on the pool. The graph must be wired.
  void start();
  void destroy_bolt() { bolt_.reset(); }

  void add_sender() override { ++senders_; }
  void deliver(std::uint64_t batch, BlockPtr block, bool chained) override;
  void deliver(const Boundary& boundary) override;
  void hold(std::uint64_t batch, bool held) override;
  // Releases the senders that are waiting for room, once the attempt has failed.
  void cancel();

  Value* emit(const Tuple& anchor, std::size_t stream) override;
  void wake_soon() override;
  void wake_at(Clock::time_point time) override;
  [[nodiscard]] std::optional<std::string> saved_state() override;
  void save_state(std::string state) override;
  RunScope& run() override { return core_->stage().run; }
  void stage(std::function<std::vector<Output>()> make_durable) override;
  void note_passage(Passage passage) override {
    core_->report().passages[info().component] = std::move(passage);
  }
  [[nodiscard]] std::int64_t completed_until_ms() override;

 private:
  // The input of one batch. Each has its own allowance, so that a sender that is a batch ahead cannot
  // take the room of one that is behind.
  struct Lane {
    std::deque<BlockPtr> blocks;
    std::size_t bytes = 0;
    std::size_t boundaries = 0;
    Boundary boundary;
    bool gained = false;
    bool lost = false;  // At the batch's end.
  };

  void schedule(std::unique_lock<std::mutex>& lock, bool on_this_thread);
  void drain();
  // Does one thing that is due, with the lock released meanwhile. False if nothing is.
  bool step(std::unique_lock<std::mutex>& lock);
  void take_over();
  void finish_batch(Boundary boundary);
  [[nodiscard]] bool is_awake() const { return held_ && !resting_; }
  void send_output();
  // It has something to do, but the bolt is not ready for that.
  void note_unready(bool unready);
  void set_timer(Clock::time_point time);
  [[nodiscard]] std::size_t inbox_memory() const { return core_->stage().plan.queue_memory / 4; }
  [[nodiscard]] std::string state_name(std::string_view kind = "state") const;

  std::size_t senders_ = 0;
  std::mutex mutex_;
  std::condition_variable room_;
  std::map<std::uint64_t, Lane> lanes_;
  std::uint64_t batch_;
  bool scheduled_ = false;
  bool woken_ = false;
  bool timer_rang_ = false;

  // Used only by the thread that is draining.
  const bool moves_;  // Between workers, with its partition of the shuffle.
  bool held_;
  bool resting_ = false;  // It feeds a shuffle that is being emptied, and adds nothing of its own accord.
  bool stirred_ = false;  // In this batch.
  // For one that moves and has a state: how many batches have stirred it, on all workers.
  std::optional<std::int64_t> turn_;
  Clock::time_point next_wake_ = Clock::time_point::max();
  BlockPtr input_;
  bool unflushed_ = false;
  bool busy_ = false;  // Its last input was a full block, so more is likely on its way.
  bool ended_ = false;
  bool unready_ = false;
  bool meters_input_;  // It is the first of its component's nodes.
  Clock::time_point flush_by_ = Clock::time_point::max();
  std::optional<Position> state_;
  std::unique_ptr<BlockBolt> bolt_;
};

}  // namespace outfall
