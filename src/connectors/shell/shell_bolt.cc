#include "connectors/shell/shell_bolt.h"

#include <sys/eventfd.h>

#include <algorithm>

#include "base/fail.h"
#include "base/host.h"
#include "base/periodic.h"
#include "base/times.h"
#include "connectors/shell/child.h"
#include "connectors/shell/in_flight.h"

namespace outfall::shell {
namespace {

using namespace std::chrono_literals;
using Command = Message::Command;

// Keeps a child running for one task, on a thread of its own, and passes tuples and verdicts between them.
class Keeper {
 public:
  // Returns once a child has started.
  Keeper(const ShellOptions& options, TaskContext& context, BoltCollector& out)
      : options_(options),
        context_(context),
        info_(context.info()),
        view_(context, options.timeout),
        in_flight_(out),
        restarts_(Restarts::tries * (info_.retries + 1)),
        wake_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
    if (!wake_)
      fail(Error::Kind::failed, "'{}' could not start ({})", info_.component, system_message(errno));
    thread_ = std::jthread([this](const std::stop_token& stop) { keep(stop); });
    const Blocking blocking;
    std::unique_lock lock(mutex_);
    decided_.wait(lock, [&] { return has_started_ || fatal_; });
    if (fatal_) std::rethrow_exception(fatal_);
  }

  [[nodiscard]] std::size_t window() const { return in_flight_.window(); }

  // A Failure if JSON cannot hold the tuple.
  void offer(const TupleRef& tuple) {
    message_.resize(0);
    view_.append_tuple(++last_offered_, tuple, message_);
    const std::lock_guard lock(mutex_);
    if (fatal_) std::rethrow_exception(fatal_);
    if (inbox_.tuples.empty()) eventfd_write(wake_.get(), 1);
    inbox_.messages.append(message_.view());
    inbox_.tuples.emplace_back(last_offered_, tuple);
  }

  void pass_on_error() {
    std::unique_lock lock(mutex_);
    const std::string error = std::exchange(unreported_, {});
    lock.unlock();
    if (!error.empty()) context_.report_error(error);
  }

 private:
  struct Inbox {
    Buffer messages;
    std::vector<std::pair<std::int64_t, TupleRef>> tuples;
  };
  // What is known of one child.
  struct Life {
    Clock::time_point asked = Clock::now();  // The handshake or heartbeat that it has yet to answer.
    Clock::time_point answered;              // When the last one that it has answered was sent.
    Clock::time_point next_tick = never;
    Clock::time_point moved;  // The last tuple or verdict.
    std::string error;        // Since its last verdict.
    bool neglects = false;
  };

  void keep(const std::stop_token& stop) try {
    const std::stop_callback on_stop(stop, [&] { eventfd_write(wake_.get(), 1); });
    while (const std::optional<Duration> pause = run_child(stop)) {
      if (!sleep_unless_stopped(*pause, stop)) return;
    }
  } catch (const std::exception&) {
    {
      const std::lock_guard lock(mutex_);
      fatal_ = std::current_exception();
      decided_.notify_one();
    }
    // They come again, and so bring the task to the error.
    take_inbox();
    in_flight_.give_back();
  }

  // Returns the pause before the next child, or nothing when told to stop.
  std::optional<Duration> run_child(const std::stop_token& stop) {
    Child child(options_, view_, info_.component);
    Life life;
    try {
      while (!stop.stop_requested()) converse(child, life);
      child.dismiss();
      return {};
    } catch (const Fault& fault) {
      const std::string death = child.describe(fault);
      const Duration pause = restarts_.after(death, child.started());
      if (life.neglects) {
        in_flight_.blame_all(death);
      } else if (child.started()) {
        in_flight_.blame_one(death);
        take_inbox();
        in_flight_.give_back();
      }
      return pause;
    }
  }

  void converse(Child& child, Life& life) {
    const Duration beat = std::min<Duration>({1s, options_.timeout, info_.message_timeout});
    child.wait(life.asked, std::min(life.next_tick, life.asked == never ? life.answered + beat : never),
               wake_.get());
    eventfd_t wakes = 0;
    eventfd_read(wake_.get(), &wakes);
    const Clock::time_point now = Clock::now();
    bool settled = false;
    while (const std::optional<Message> message = child.take()) {
      if (!handle(*message, child, life)) continue;
      settled = true;
      restarts_.progressed();
    }
    if (!child.started()) return;

    const Buffer messages = take_inbox();
    child.send(messages.view());
    if (settled || !messages.empty()) life.moved = now;
    if (now >= life.next_tick) {
      child.send(view_.tick_message());
      life.next_tick = now + view_.tick();
    }
    if (life.asked == never && (now >= life.answered + beat || in_flight_.has_unconfirmed_fails()))
      ask(child, life);
    refuse_stall(life, now);
  }

  // Whether it settled a tuple.
  bool handle(const Message& message, Child& child, Life& life) {
    switch (message.command) {
      case Command::emit:
        in_flight_.emit(message, view_.destination(message));
        return false;
      case Command::ack:
        life.error.clear();
        return in_flight_.ack(message.id);
      case Command::fail:
        in_flight_.fail(message.id, life.error);
        return false;
      case Command::sync:
        if (life.answered == Clock::time_point()) begin(life);
        if (life.asked != never) life.answered = std::exchange(life.asked, never);
        return in_flight_.confirm_fails();
      case Command::error: {
        const std::lock_guard lock(mutex_);
        unreported_ = life.error = message.text;
        return false;
      }
      default:
        // No tuple follows its pid until it answers, so that none is blamed for a bad start.
        ask(child, life);
        return false;
    }
  }

  static void ask(Child& child, Life& life) {
    child.send(StormView::heartbeat_message());
    life.asked = Clock::now();
  }

  void begin(Life& life) {
    if (view_.tick() > Duration::zero()) life.next_tick = Clock::now() + view_.tick();
    const std::lock_guard lock(mutex_);
    has_started_ = true;
    decided_.notify_one();
  }

  // Time runs only while nothing moves, so that a slow child's backlog does not time out. A child that still
  // answers heartbeats has read every tuple, and so neglects them all.
  void refuse_stall(Life& life, Clock::time_point now) const {
    if (in_flight_.empty()) return;
    const Clock::time_point deadline = life.moved + info_.message_timeout;
    life.neglects = life.answered > deadline;
    if (life.neglects || now > deadline + 2 * options_.timeout) {
      throw Fault(fmt::format("neither acked nor failed a tuple within message_timeout, {}",
                              show_duration(info_.message_timeout)));
    }
  }

  // Puts the waiting tuples in flight, and returns their messages.
  Buffer take_inbox() {
    std::unique_lock lock(mutex_);
    Inbox inbox = std::exchange(inbox_, {});
    lock.unlock();
    for (auto& [id, tuple] : inbox.tuples) in_flight_.add(id, std::move(tuple));
    return std::move(inbox.messages);
  }

  const ShellOptions& options_;
  TaskContext& context_;
  const TaskInfo& info_;
  const StormView view_;

  // The task's own.
  Buffer message_;
  std::int64_t last_offered_ = 0;

  // The thread's own.
  InFlight in_flight_;
  Restarts restarts_;

  const Descriptor wake_;
  std::mutex mutex_;
  std::condition_variable decided_;
  Inbox inbox_;
  bool has_started_ = false;
  std::exception_ptr fatal_;
  std::string unreported_;

  std::jthread thread_;
};

class ShellBolt final : public RichBolt {
 public:
  explicit ShellBolt(ShellOptions options) : options_(std::move(options)) {}

  void declare(Outputs& outputs) const override { outputs.streams = options_.streams; }

  void prepare(TaskContext& context, BoltCollector& out) override {
    context_ = &context;
    keeper_.emplace(options_, context, out);
  }

  void execute(const TupleRef& tuple, BoltCollector& out) override {
    keeper_->pass_on_error();
    // The keeper makes the child's ticks, since their period may come from the config.
    if (tuple.is_tick()) return;
    try {
      keeper_->offer(tuple);
    } catch (const Failure& failure) {
      context_->reject(tuple, failure.what());
      out.ack(tuple);
    }
  }

  void cleanup() override { keeper_.reset(); }
  [[nodiscard]] std::size_t most_open() const override { return keeper_->window(); }
  [[nodiscard]] bool times_out() const override { return false; }

 private:
  const ShellOptions options_;
  TaskContext* context_ = nullptr;
  std::optional<Keeper> keeper_;
};

}  // namespace

std::unique_ptr<RichBolt> make_bolt(const ShellOptions& options) {
  return std::make_unique<ShellBolt>(options);
}

}  // namespace outfall::shell
