#pragma once

#include "components/routing.h"

// What the three kinds of bolt have in common.
namespace outfall {

// The component of a user's bolt, whose tasks are of class Task.
template <class Bolt, class Task>
class UserOperator : public Operator {
 public:
  explicit UserOperator(Factory<Bolt> make) : make(std::move(make)), routing(declared_streams(this->make)) {}

  [[nodiscard]] std::vector<Stream> streams(std::span<const Stream* const> /*inputs*/,
                                            const Reads& /*wanted*/) const override {
    return routing.streams();
  }
  // As in Storm: a bolt may count on being the only one unless it is told otherwise.
  [[nodiscard]] std::optional<int> default_parallelism() const override { return 1; }
  [[nodiscard]] bool saves_state() const override { return dynamic_cast<Stateful*>(make().get()) != nullptr; }
  [[nodiscard]] std::unique_ptr<BlockBolt> make_task(BoltContext& context) override {
    return std::make_unique<Task>(*this, context);
  }

  const Factory<Bolt> make;
  const Routing routing;
};

void restore_state(Component& bolt, BoltContext& context);
void save_state(Component& bolt, BoltContext& context);

// Runs `action`, and returns the message of the Failure that it throws, if it does.
template <class Action>
[[nodiscard]] std::optional<std::string> try_tuple(TaskContext& context, Action&& action) {
  try {
    action();
    return {};
  } catch (const ReportedFailure& failure) {
    context.report_error(failure.what());
    return failure.what();
  } catch (const Failure& failure) {
    return failure.what();
  }
}

// For `close`, `cleanup` and `dropped`, which are called when nothing can be done about an exception.
void call_at_end(std::string_view component, const std::function<void()>& action) noexcept;

// Says when a tick is due.
class Ticker {
 public:
  explicit Ticker(BoltContext& context);

  // To be called on each wake. Sets the next one.
  [[nodiscard]] bool due();
  [[nodiscard]] Tuple tuple() const { return {tick_stream(), &period_ms_, nullptr}; }

 private:
  BoltContext& context_;
  const Value period_ms_;
  Clock::time_point next_;
};

// Emits straight into the task's blocks, and can take back what one try has emitted.
class TentativeEmitter final : public Emitter {
 public:
  TentativeEmitter(const Routing& routing, BoltContext& context) : routing_(routing), context_(context) {}

  // What follows stems from a tuple of this block, or with null from none.
  void read_from(const Block* input) { input_ = input != nullptr ? input->shared_from_this() : nullptr; }
  // Returns the message of a Failure, if there is one, having taken the emits back.
  template <class Action>
  [[nodiscard]] std::optional<std::string> attempt(const Origin* origin, Action&& action) {
    origin_ = origin;
    marks_.clear();
    auto failure = try_tuple(context_, action);
    if (failure) {
      for (const Mark& mark : marks_) mark.block->truncate(mark.rows);
    }
    return failure;
  }

  void send(const To& to, std::span<const Value> values) override;

 private:
  struct Mark {
    std::size_t stream;
    Block* block;
    std::size_t rows;
  };

  const Routing& routing_;
  BoltContext& context_;
  std::shared_ptr<const Block> input_;
  const Origin* origin_ = nullptr;
  std::vector<Mark> marks_;
};

}  // namespace outfall
