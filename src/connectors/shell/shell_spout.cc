#include "connectors/shell/shell_spout.h"

#include <fmt/core.h>

#include <deque>
#include <thread>
#include <unordered_map>

#include "connectors/shell/child.h"
#include "outfall/log.h"

namespace outfall::shell {
namespace {

using namespace std::chrono_literals;
using Command = Message::Command;

// A child gets one command at a time. It may emit in answer to any, so its tuples wait here for `next`.
class ShellSpout final : public RichSpout {
 public:
  explicit ShellSpout(ShellOptions options) : options_(std::move(options)) {}

  void declare(Outputs& outputs) const override { outputs.streams = options_.streams; }

  void open(SpoutContext& context) override {
    context_ = &context;
    view_.emplace(context, options_.timeout);
    while (!child_ && !ended_) {
      std::this_thread::sleep_until(restart_at_);
      start();
    }
  }

  void next(SpoutCollector& out) override {
    if (!child_ && !ended_ && Clock::now() >= restart_at_) start();
    if (child_ && is_idle()) commands_.emplace_back(R"({"command":"next"})");
    converse();
    if (!unreported_.empty()) context_->report_error(std::exchange(unreported_, {}));
    if (emits_.empty()) return rest(out);
    quiet_since_ = Clock::now();
    asked_for_commit_ = false;
    for (; !emits_.empty(); emits_.pop_front()) pass_on(emits_.front(), out);
  }

  void ack(MessageId id) override {
    if (tell("ack", id)) restarts_.progressed();
  }

  void fail(MessageId id) override {
    // A child that has left cannot emit it again, so another takes its place.
    if (ended_ && fatal_.empty() && pending_.contains(id)) {
      ended_ = false;
      forget_ids();
    }
    tell("fail", id);
  }

  void rewind() override { asked_for_commit_ = false; }

  void close() override {
    closing_ = true;
    commands_.emplace_back(R"({"command":"deactivate"})");
    // Tuples can no longer land, and a child that never stops emitting must not keep us.
    const Clock::time_point deadline = Clock::now() + options_.timeout;
    do {
      emits_.clear();
      converse();
    } while (child_ && !is_idle() && Clock::now() < deadline);
    if (child_) child_->dismiss();
    child_.reset();
  }

 private:
  struct Emit {
    Message message;
    int task = -1;
  };

  static constexpr std::size_t most_waiting = 256;
  static constexpr Duration quiet_time = 1s;
  // A child that has lived this long has made progress, even if it uses no ids.
  static constexpr Duration good_life = 1min;

  [[nodiscard]] bool is_idle() const { return asked_ == never && commands_.empty(); }

  void start() {
    born_ = asked_ = Clock::now();
    commands_ = {R"({"command":"activate"})"};
    failing_ = false;
    try {
      child_.emplace(options_, *view_, context_->info().component);
    } catch (const Error& error) {
      return give_up(error);
    }
    converse();
    quiet_since_ = Clock::now();
  }

  // Goes through the commands, but stops early when enough tuples wait.
  void converse() try {
    while (child_ && !is_idle() && emits_.size() < most_waiting) {
      if (asked_ == never) {
        child_->send(commands_.front().append(end_of_message));
        commands_.pop_front();
        asked_ = Clock::now();
      }
      std::optional<Message> message = child_->take();
      message ? handle(std::move(*message)) : child_->wait(asked_);
    }
  } catch (const Fault& fault) {
    bury(fault);
  }

  void handle(Message message) {
    if (message.command == Command::ack || message.command == Command::fail)
      throw Fault("sent an ack or a fail, as only a bolt does");
    failing_ = message.command == Command::error;
    if (failing_) {
      unreported_ = std::move(message.text);
    } else if (message.command == Command::emit) {
      const int task = view_->destination(message).task;
      emits_.push_back({std::move(message), task});
    } else {
      asked_ = never;
    }
  }

  void bury(const Fault& fault) {
    const bool started = child_->started();
    // Storm's own library reports an exception and then exits with status 0.
    ended_ = child_->exited_well() && started && !failing_;
    const std::string death = child_->describe(fault);
    child_.reset();
    if (ended_) return;
    forget_ids();
    if (closing_) return log::warn(death);
    if (Clock::now() - born_ > good_life) restarts_.progressed();
    try {
      restart_at_ = Clock::now() + restarts_.after(death, started);
    } catch (const Error& error) {
      give_up(error);
    }
  }

  // What its children have emitted still lands.
  void give_up(const Error& error) {
    ended_ = true;
    fatal_ = error.what();
  }

  void forget_ids() {
    pending_.clear();
    for (Emit& emit : emits_) emit.message.id = {};
  }

  void pass_on(const Emit& emit, SpoutCollector& out) {
    values_.clear();
    for (const Item& item : emit.message.tuple) values_.push_back(item.value());
    const To to{emit.message.stream, emit.task};
    if (emit.message.id.value().is_null()) return out.send(to, values_);
    out.send_with_id(++last_id_, to, values_);
    pending_.emplace(last_id_, emit.message.id);
  }

  // False for an id of a child before this one.
  bool tell(std::string_view verdict, MessageId id) {
    const auto theirs = pending_.extract(id);
    if (!theirs || !child_) return false;
    Buffer json;
    append_value(theirs.mapped().value(), json);
    commands_.push_back(fmt::format(R"({{"command":"{}","id":{}}})", verdict, json.view()));
    converse();
    return true;
  }

  // The child has nothing to emit.
  void rest(SpoutCollector& out) {
    if (!fatal_.empty()) context_->halt(fatal_);
    if (ended_) return out.finish();
    if (!child_) return;
    if (pending_.empty()) {
      if (context_->draining() && Clock::now() - quiet_since_ >= quiet_time) out.finish();
    } else if (!std::exchange(asked_for_commit_, true)) {
      // It may be waiting for its acks.
      context_->request_commit(context_->draining() ? 0s : quiet_time);
    }
  }

  const ShellOptions options_;
  SpoutContext* context_ = nullptr;
  std::optional<StormView> view_;
  std::optional<Child> child_;
  Restarts restarts_{Restarts::tries};
  Clock::time_point born_;
  Clock::time_point restart_at_;

  std::deque<std::string> commands_;
  Clock::time_point asked_ = never;  // The command that has had no sync yet.
  std::deque<Emit> emits_;
  std::vector<Value> values_;
  std::unordered_map<MessageId, Item> pending_;  // The child's own ids.
  MessageId last_id_ = 0;

  Clock::time_point quiet_since_;
  bool asked_for_commit_ = false;
  bool failing_ = false;  // Its last message was an error.
  bool ended_ = false;    // No child follows.
  bool closing_ = false;
  std::string fatal_;
  std::string unreported_;  // The context is gone by the time of `close`.
};

}  // namespace

std::unique_ptr<RichSpout> make_spout(const ShellOptions& options) {
  return std::make_unique<ShellSpout>(options);
}

}  // namespace outfall::shell
