#pragma once

#include <atomic>
#include <map>
#include <string>
#include <vector>

#include "connectors/shell/protocol.h"
#include "outfall/components.h"

namespace outfall::shell {

// The tuples that a bolt's child holds, and which of them is to blame if it dies. For one thread.
//
// A tuple is blamed only if it was alone. So after a death the child gets one at a time, and one more for
// each verdict that it gives.
class InFlight {
 public:
  explicit InFlight(BoltCollector& out) : out_(out) {}

  // How many tuples the child may hold. Safe on any thread.
  [[nodiscard]] std::size_t window() const { return window_; }
  [[nodiscard]] bool empty() const { return held_.empty(); }

  void add(std::int64_t id, TupleRef tuple) { held_.emplace_hint(held_.end(), id, Held{std::move(tuple)}); }
  void emit(const Message& message, const To& to);
  // Whether it settled a tuple. An id that is not held, such as a tick's, is ignored.
  bool ack(const Item& id);
  // A dying child may fail all that it holds, so this takes effect only with `confirm_fails`.
  void fail(const Item& id, std::string reason);
  bool confirm_fails();
  [[nodiscard]] bool has_unconfirmed_fails() const { return !failed_.empty(); }

  // After a death: fails the tuple that was alone, if one was, and narrows the window.
  void blame_one(std::string_view reason);
  void blame_all(std::string_view reason);
  // They all come again, with no retry used up.
  void give_back();

 private:
  struct Held {
    TupleRef tuple;
    std::string failure;
  };
  using Map = std::map<std::int64_t, Held>;

  static constexpr std::size_t widest = 10'000;

  Map::iterator find(const Item& id);
  TupleRef settle(Map::iterator held);

  BoltCollector& out_;
  Map held_;
  std::vector<std::int64_t> failed_;
  std::atomic<std::size_t> window_ = widest;
  std::vector<TupleRef> anchors_;
  std::vector<Value> values_;
};

}  // namespace outfall::shell
