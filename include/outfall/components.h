#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "outfall/error.h"
#include "outfall/registry.h"

// Spouts and bolts that take one tuple at a time, as Storm's do. docs/api.md has the rules.
//
// An exception other than a Failure stops the run, with the component's name, and loses nothing. Calls to
// one instance never overlap. After an outage or a lost race, bolts are made afresh and get again all that
// was not committed.
namespace outfall {

// What a component emits.
class Outputs {
 public:
  void fields(std::vector<std::string> fields) { stream("default", std::move(fields)); }
  void stream(std::string name, std::vector<std::string> fields) {
    streams.push_back({std::move(name), std::move(fields)});
  }
  // For a direct grouping: each tuple names its task.
  void direct_stream(std::string name, std::vector<std::string> fields) {
    streams.push_back({.name = std::move(name), .fields = std::move(fields), .direct = true});
  }

  std::vector<Stream> streams;
};

// Where a tuple goes.
struct To {
  std::string_view stream = "default";
  int task = -1;  // For a direct stream: the index of the reader's task.
};

// Values are copied before `emit` returns.
class Emitter {
 public:
  virtual ~Emitter() = default;
  virtual void send(const To& to, std::span<const Value> values) = 0;

  template <class... Values>
  void emit(const Values&... values) {
    emit_to({}, values...);
  }
  template <class... Values>
  void emit_to(const To& to, const Values&... values) {
    send(to, std::array<Value, sizeof...(Values)>{Value(values)...});
  }
};

// `declare` is also called on an instance that is never opened or prepared.
class Component {
 public:
  virtual ~Component() = default;
  virtual void declare(Outputs& /*outputs*/) const {}
};

using MessageId = std::uint64_t;

// A plain `emit` is exactly once if the spout keeps its place with `position` and `advance`, and is
// otherwise untracked.
class SpoutCollector : public Emitter {
 public:
  // The id gets exactly one `ack` or `fail`.
  virtual void send_with_id(MessageId id, const To& to, std::span<const Value> values) = 0;
  template <class... Values>
  void emit_with_id(MessageId id, const Values&... values) {
    send_with_id(id, {}, std::array<Value, sizeof...(Values)>{Value(values)...});
  }

  // Where to read a split on from: zero at first, and after a replay or a restart the committed position.
  // What is emitted next counts as coming from there.
  virtual std::int64_t position(std::string_view split) = 0;
  // Committed together with all that this call of `next` emits.
  virtual void advance(std::string_view split, std::int64_t position) = 0;

  // Ends the batch after this call of `next`.
  virtual void end_batch() = 0;
  // There is no more. `next` is called again only after a replay.
  virtual void finish() = 0;
};

// All calls come on one thread, which is the task's own. The instance lasts through replays.
class RichSpout : public Component {
 public:
  virtual void open(SpoutContext& /*context*/) {}
  // Emits any number of tuples, or none if there are none yet.
  virtual void next(SpoutCollector& out) = 0;
  // All that stems from the tuple has been committed, to a sink or to the dead letters.
  virtual void ack(MessageId /*id*/) {}
  // Its batch was dropped, and nothing of it has landed. Emitting it again is the spout's job.
  virtual void fail(MessageId /*id*/) {}
  // Positions have gone back to the ledger's: drop what was read ahead.
  virtual void rewind() {}
  virtual void close() {}
};

// For a bolt whose state is committed with each batch: inherit from this too. A task's state belongs to its
// index, so the bolt's parallelism must stay as it is. A Failure does not undo changes to it.
class Stateful {
 public:
  virtual ~Stateful() = default;
  // After `prepare`, if anything has been saved.
  virtual void restore(std::string_view state) = 0;
  virtual std::string save() = 0;
};

// Returning acks the tuple, and what was emitted is anchored to it. A Failure takes those emits back.
class BasicBolt : public Component {
 public:
  virtual void prepare(TaskContext& /*context*/) {}
  virtual void execute(const Tuple& tuple, Emitter& out) = 0;
  virtual void cleanup() {}
};

// One try at a tuple. Unlike a Tuple it owns what it points to, so it may be kept and passed to any thread.
class TupleRef : public Tuple {
 public:
  struct Try;
  TupleRef(const Tuple& tuple, std::shared_ptr<Try> attempt) : Tuple(tuple), try_(std::move(attempt)) {}

 private:
  friend class RichTask;
  std::shared_ptr<Try> try_;
};

// Safe on any thread, until `cleanup` returns. A verdict on a try that has one already, or that has timed
// out, is ignored. A plain `emit` within `execute` is anchored to the tuple in hand.
class BoltCollector : public Emitter {
 public:
  // The tuple goes on once all of its anchors are acked. If one fails, it is dropped and all are retried.
  virtual void send_anchored(std::span<const TupleRef> anchors, const To& to,
                             std::span<const Value> values) = 0;
  template <class... Values>
  void emit_anchored(const TupleRef& anchor, const Values&... values) {
    send_anchored({&anchor, 1}, {}, std::array<Value, sizeof...(Values)>{Value(values)...});
  }

  virtual void ack(const TupleRef& tuple) = 0;
  virtual void fail(const TupleRef& tuple, std::string_view reason = "the bolt failed it") = 0;
  // Fails tuples that are not to blame: they come again, in this order, without using up a retry.
  virtual void retry(std::span<const TupleRef> tuples) = 0;
};

// Gives each tuple a verdict itself, at once or later. Ticks need none.
class RichBolt : public Component {
 public:
  virtual void prepare(TaskContext& /*context*/, BoltCollector& /*out*/) {}
  virtual void execute(const TupleRef& tuple, BoltCollector& out) = 0;
  // The batch has ended, and nothing more arrives until the tuples that the bolt holds have their verdicts.
  virtual void flush(BoltCollector& /*out*/) {}
  // Joins the bolt's own threads.
  virtual void cleanup() {}

  // How many tuples it may hold at once. Others wait their turn, and do not time out meanwhile.
  [[nodiscard]] virtual std::size_t most_open() const { return 10'000; }
  // False for a bolt that keeps `message_timeout` itself, and so gives every tuple a verdict.
  [[nodiscard]] virtual bool times_out() const { return true; }
};

// A fresh instance for each batch. Each is a committer: `finish_batch` comes in the order of ids, and only
// after the batch before has been committed. A Failure drops the batch, which is then replayed.
class BatchBolt : public Component {
 public:
  virtual void prepare(TaskContext& /*context*/, std::uint64_t /*batch*/) {}
  virtual void execute(const Tuple& tuple, Emitter& out) = 0;
  // All of the batch has arrived, be it nothing.
  virtual void finish_batch(Emitter& out) = 0;
  // Instead of a `finish_batch` that returns: the batch has failed or timed out.
  virtual void dropped() {}
};

// The type in the Address of every RichSpout.
inline constexpr std::string_view own_spout_type = "custom";

template <class T>
using Factory = std::function<std::unique_ptr<T>()>;

[[nodiscard]] std::shared_ptr<Source> adapt(Factory<RichSpout> make);
[[nodiscard]] std::shared_ptr<Operator> adapt(Factory<BasicBolt> make);
[[nodiscard]] std::shared_ptr<Operator> adapt(Factory<RichBolt> make);
[[nodiscard]] std::shared_ptr<Operator> adapt(Factory<BatchBolt> make);

// The type of a component of class T, each of whose instances is made from a copy of `arguments`. A plug-in
// adds it to the registry's `spouts` or `bolts`.
template <class T, class... Arguments>
[[nodiscard]] auto component_type(const std::string& name, Arguments... arguments) {
  using Made =
      std::conditional_t<std::is_base_of_v<RichSpout, T> || std::is_base_of_v<Source, T>, Source, Operator>;
  return ComponentType<Made>{.name = name,
                             .make = [=](const Setting&, const Registry&) -> std::shared_ptr<Made> {
                               if constexpr (std::is_base_of_v<Component, T>) {
                                 return adapt([=] { return std::make_unique<T>(arguments...); });
                               } else {
                                 return std::make_shared<T>(arguments...);
                               }
                             }};
}

}  // namespace outfall
