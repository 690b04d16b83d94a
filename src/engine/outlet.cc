#include "engine/outlet.h"

#include <algorithm>

#include "base/checksum.h"

namespace outfall {
namespace {

std::uint64_t hash_fields(const Tuple& tuple, const std::vector<std::size_t>& fields) {
  std::uint64_t hash = 0;
  for (const std::size_t field : fields) {
    const Value& value = tuple[field];
    if (value.type() == Value::Type::text) {
      hash = hash64(value.text(), hash);
    } else {
      const std::int64_t number = value.is_null() ? 0 : value.integer();
      hash = hash64({reinterpret_cast<const char*>(&number), sizeof number}, hash);
    }
  }
  return hash;
}

}  // namespace

void Outlet::connect(const Plan::Edge& edge, std::vector<Inlet*> targets, int sender_index) {
  if (edge.chained) targets = {targets[sender_index]};
  for (Inlet* target : targets) target->add_sender();
  Route route{&edge, std::move(targets), static_cast<std::size_t>(sender_index)};
  if (edge.grouping == Grouping::fields) route.partial.resize(route.targets.size());
  routes_.push_back(std::move(route));
}

void Outlet::start_block() {
  send_block();
  block_ = std::make_shared<Block>(*stream_, last_rows_);
}

BlockPtr Outlet::seal(std::shared_ptr<Block> block, std::size_t held_bytes) {
  block->hold(std::make_shared<Budget::Charge>(*queued_, block->footprint() + held_bytes));
  return block;
}

void Outlet::send_block() {
  if (!block_ || block_->empty()) return;
  last_rows_ = block_->size();
  std::size_t source_bytes = 0;
  for (std::size_t row = 0; from_spout_ && row < last_rows_; ++row) {
    if (const Origin* origin = (*block_)[row].origin()) source_bytes += origin->bytes.size();
  }
  tally_.tuples += last_rows_;
  tally_.bytes += source_bytes;

  // A spout's records may lie in a buffer that the block only holds.
  const BlockPtr block = seal(std::move(block_), source_bytes);
  for (Route& route : routes_) {
    const Grouping grouping = route.targets.size() == 1 ? Grouping::global : route.edge->grouping;
    if (grouping == Grouping::fields) {
      scatter(route, block);
    } else if (grouping == Grouping::all) {
      for (Inlet* target : route.targets) target->deliver(batch_, block, false);
    } else {
      const std::size_t index = grouping == Grouping::shuffle ? route.turn++ % route.targets.size() : 0;
      route.targets[index]->deliver(batch_, block, route.edge->chained);
    }
  }
}

// Only the rows are copied: their bytes stay in the original block.
void Outlet::scatter(Route& route, const BlockPtr& block) {
  for (std::size_t row = 0; row < block->size(); ++row) {
    const Tuple tuple = (*block)[row];
    const std::size_t index = hash_fields(tuple, route.edge->fields) % route.targets.size();
    std::shared_ptr<Block>& part = route.partial[index];
    if (!part) part = std::make_shared<Block>(*stream_);
    part->hold(block);
    std::copy_n(&tuple[0], stream_->fields.size(), part->add(tuple.origin()));
    if (part->full()) route.targets[index]->deliver(batch_, seal(std::move(part), 0), false);
  }
}

void Outlet::flush() {
  send_block();
  for (Route& route : routes_) {
    for (std::size_t index = 0; index < route.partial.size(); ++index) {
      if (!route.partial[index]) continue;
      route.targets[index]->deliver(batch_, seal(std::move(route.partial[index]), 0), false);
    }
  }
}

void Outlet::end_batch(const Boundary& boundary) {
  flush();
  for (const Route& route : routes_) {
    for (Inlet* target : route.targets) target->deliver(boundary);
  }
  batch_ = boundary.batch + 1;
}

}  // namespace outfall
