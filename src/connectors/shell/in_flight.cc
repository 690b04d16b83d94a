#include "connectors/shell/in_flight.h"

#include <fmt/core.h>

#include "base/text.h"

namespace outfall::shell {

InFlight::Map::iterator InFlight::find(const Item& id) {
  const std::string text = id.value().to_string();
  const auto number = parse_integer(text);
  if (!number) throw Fault(fmt::format("named a tuple that it was never sent: {}", excerpt(text)));
  return held_.find(*number);
}

TupleRef InFlight::settle(Map::iterator held) {
  if (window_ < widest) ++window_;
  return std::move(held_.extract(held).mapped().tuple);
}

void InFlight::emit(const Message& message, const To& to) {
  anchors_.clear();
  for (const Item& id : message.anchors) {
    if (const auto held = find(id); held != held_.end()) anchors_.push_back(held->second.tuple);
  }
  values_.clear();
  for (const Item& item : message.tuple) values_.push_back(item.value());
  out_.send_anchored(anchors_, to, values_);
  anchors_.clear();
}

bool InFlight::ack(const Item& id) {
  const auto held = find(id);
  if (held == held_.end() || !held->second.failure.empty()) return false;
  out_.ack(settle(held));
  return true;
}

void InFlight::fail(const Item& id, std::string reason) {
  const auto held = find(id);
  if (held == held_.end() || !held->second.failure.empty()) return;
  held->second.failure = reason.empty() ? "the bolt failed it" : std::move(reason);
  failed_.push_back(held->first);
}

bool InFlight::confirm_fails() {
  const std::vector<std::int64_t> ids = std::exchange(failed_, {});
  for (const std::int64_t id : ids) {
    const auto held = held_.find(id);
    const std::string reason = std::move(held->second.failure);
    out_.fail(settle(held), reason);
  }
  return !ids.empty();
}

void InFlight::blame_one(std::string_view reason) {
  window_ = 1;
  if (held_.size() == 1) blame_all(reason);
}

void InFlight::blame_all(std::string_view reason) {
  failed_.clear();
  for (const auto& [id, held] : std::exchange(held_, {})) out_.fail(held.tuple, reason);
}

void InFlight::give_back() {
  failed_.clear();
  std::vector<TupleRef> tuples;
  tuples.reserve(held_.size());
  for (auto& [id, held] : std::exchange(held_, {})) tuples.push_back(std::move(held.tuple));
  out_.retry(tuples);
}

}  // namespace outfall::shell
