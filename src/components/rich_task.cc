#include <mutex>
#include <thread>

#include "base/activity.h"
#include "base/fail.h"
#include "base/times.h"
#include "components/user_bolt.h"
#include "components/verdicts.h"

namespace outfall {

class RichTask final : public BlockBolt, public BoltCollector {
 public:
  RichTask(const UserOperator<RichBolt, RichTask>& component, BoltContext& context)
      : routing_(component.routing),
        context_(context),
        timed_out_(
            fmt::format("the bolt gave no verdict within {}", show_duration(context.info().message_timeout))),
        ticker_(context),
        bolt_(component.make()) {
    bolt_->prepare(context, *this);
    restore_state(*bolt_, context);
  }
  ~RichTask() override {
    call_at_end(context_.info().component, [&] { bolt_->cleanup(); });
  }

  void execute(const Block& input) override {
    waiting_.push_back({input.shared_from_this(), 0, input.size()});
    work();
  }

  void wake() override {
    if (ticker_.due()) {
      const TupleRef tick(ticker_.tuple(), nullptr);
      static_cast<void>(try_tuple(context_, [&] { bolt_->execute(tick, *this); }));
    }
    work();
  }

  bool ready_for_input() override { return waiting_.empty(); }

  bool ready_to_finish() override {
    // Again after each retry, or the bolt might hold that tuple until it times out.
    while (waiting_.empty() && std::exchange(unflushed_, false)) {
      bolt_->flush(*this);
      work();
    }
    const std::lock_guard lock(mutex_);
    return waiting_.empty() && verdicts_.open_count() == 0 && !verdicts_.has_outcome() && !error_;
  }

  void finish_batch(const Boundary& /*boundary*/) override { save_state(*bolt_, context_); }

  void send(const To& to, std::span<const Value> values) override {
    change([&] {
      const bool in_execute = executing_ && executor_ == std::this_thread::get_id();
      verdicts_.emit({&executing_, in_execute ? 1U : 0U},
                     {routing_.check(to, values.size()), to.task, values});
    });
  }

  void send_anchored(std::span<const TupleRef> anchors, const To& to,
                     std::span<const Value> values) override {
    std::vector<TryPtr> tries;
    for (const TupleRef& anchor : anchors) {
      if (anchor.try_) tries.push_back(anchor.try_);
    }
    change([&] { verdicts_.emit(tries, {routing_.check(to, values.size()), to.task, values}); });
  }

  void ack(const TupleRef& tuple) override {
    if (tuple.try_) change([&] { verdicts_.ack(tuple.try_); });
  }

  void fail(const TupleRef& tuple, std::string_view reason) override {
    if (tuple.try_)
      change([&] { verdicts_.fail(tuple.try_, reason.empty() ? "the bolt failed it" : reason); });
  }

  void retry(std::span<const TupleRef> tuples) override {
    change([&] {
      for (const TupleRef& tuple : tuples) {
        if (tuple.try_) verdicts_.fail(tuple.try_, {});
      }
    });
  }

 private:
  using TryPtr = Verdicts::TryPtr;
  // Rows of a block that are still to be executed.
  struct Rows {
    std::shared_ptr<const Block> block;
    std::size_t first = 0;
    std::size_t end = 0;
    int failures = 0;
  };

  // For calls that may come from the bolt's own threads, which must not be thrown at.
  template <class Change>
  void change(Change&& change) {
    std::unique_lock lock(mutex_);
    try {
      change();
    } catch (const std::logic_error&) {
      if (!error_) error_ = std::current_exception();
    }
    if (std::exchange(noticed_, true)) return;
    lock.unlock();
    context_.wake_soon();
  }

  // Executes what is waiting and acts on the verdicts, until there is nothing more to do for now.
  void work() {
    for (;;) {
      const std::size_t most_open = bolt_->most_open();
      std::unique_lock lock(mutex_);
      if (error_) std::rethrow_exception(error_);
      const Clock::time_point now = Clock::now();
      const Clock::time_point deadline = verdicts_.expire(now, timed_out_);
      const bool executes = !waiting_.empty() && verdicts_.open_count() < most_open;
      noticed_ = executes || verdicts_.has_outcome();
      if (!noticed_) {
        // A bolt that waits for the end of the batch must not be timed out, or starved, before it comes.
        const Clock::time_point flush_at =
            waiting_.empty() ? deadline - context_.info().message_timeout / 2 : now;
        if (!unflushed_ || now < flush_at) return context_.wake_at(unflushed_ ? flush_at : deadline);
        unflushed_ = false;
        lock.unlock();
        bolt_->flush(*this);
        continue;
      }
      if (!verdicts_.has_outcome()) {
        execute_next(lock, now);
        continue;
      }
      const Verdicts::Outcome outcome = verdicts_.take_outcome();
      lock.unlock();
      act_on(outcome);
    }
  }

  void execute_next(std::unique_lock<std::mutex>& lock, Clock::time_point now) {
    Rows& rows = waiting_.front();
    const auto deadline = times_out_ ? now + context_.info().message_timeout : Clock::time_point::max();
    const auto attempt =
        std::make_shared<TupleRef::Try>(TupleRef::Try{rows.block, rows.first++, rows.failures, deadline});
    if (rows.first == rows.end) waiting_.pop_front();
    verdicts_.open(executing_ = attempt);
    executor_ = std::this_thread::get_id();
    unflushed_ = true;
    lock.unlock();
    const TupleRef tuple((*attempt->block)[attempt->row], attempt);
    if (const auto failure = try_tuple(context_, [&] { bolt_->execute(tuple, *this); }))
      fail(tuple, *failure);
    lock.lock();
    executing_.reset();
  }

  void act_on(const Verdicts::Outcome& outcome) {
    for (const Emission& emission : outcome.emissions) {
      Block& block = context_.output(emission.stream);
      if (emission.origin != nullptr) block.hold(emission.anchor_block);
      add_tuple(block, emission.origin, emission.values, emission.task);
    }
    // NOLINTNEXTLINE(modernize-loop-convert): older Clangs cannot compile libstdc++'s std::views::reverse.
    for (auto failed = outcome.failed.rbegin(); failed != outcome.failed.rend(); ++failed) {
      const TupleRef::Try& attempt = *failed->attempt;
      const int failures = attempt.failures + (failed->reason.empty() ? 0 : 1);
      if (failures > context_.info().retries) {
        context_.reject((*attempt.block)[attempt.row], failed->reason);
      } else {
        Activity::note_retry();
        waiting_.push_front({attempt.block, attempt.row, attempt.row + 1, failures});
      }
    }
  }

  const Routing& routing_;
  BoltContext& context_;
  const std::string timed_out_;
  Ticker ticker_;
  std::deque<Rows> waiting_;
  bool unflushed_ = false;

  std::mutex mutex_;
  Verdicts verdicts_;
  TryPtr executing_;
  std::thread::id executor_;
  bool noticed_ = false;  // The task is at work, or has been woken, so a change needs no wake.
  std::exception_ptr error_;

  std::unique_ptr<RichBolt> bolt_;
  const bool times_out_ = bolt_->times_out();
};

std::shared_ptr<Operator> adapt(Factory<RichBolt> make) {
  return std::make_shared<UserOperator<RichBolt, RichTask>>(std::move(make));
}

}  // namespace outfall
