#include "engine/outlet.h"

#define XXH_INLINE_ALL  // Keys are short, so a call would cost as much as the hash.
#include <xxhash.h>

#include <algorithm>

#include "base/fail.h"

namespace outfall {
namespace {

// With many targets their blocks are sent sooner, so that all of them together stay in the cache.
constexpr std::size_t rows_in_cache = 1 << 15;
constexpr std::size_t fewest_partial_rows = 256;

std::uint64_t hash_fields(const Tuple& tuple, const std::vector<std::size_t>& fields) {
  std::uint64_t hash = 0;
  for (const std::size_t field : fields) {
    const std::string_view bytes = tuple[field].bytes();
    hash = XXH3_64bits_withSeed(bytes.data(), bytes.size(), hash);
  }
  return hash;
}

// Spreads 32 bits over the targets without a division.
std::size_t pick(std::uint32_t bits, std::size_t count) { return bits * std::uint64_t{count} >> 32; }

}  // namespace

void Outlet::connect(const Plan::Edge& edge, std::vector<Inlet*> targets, int sender_index) {
  if (edge.chained) targets = {targets[sender_index]};
  for (Inlet* target : targets) target->add_sender();
  Route route{&edge, std::move(targets), static_cast<std::size_t>(sender_index)};
  const Grouping grouping = edge.input.grouping;
  const bool splits = grouping == Grouping::fields || grouping == Grouping::partial_key ||
                      (grouping == Grouping::shuffle && edge.by_tuple);
  if (grouping == Grouping::direct || grouping == Grouping::custom || (splits && route.targets.size() > 1)) {
    route.partial.resize(route.targets.size());
    route.sent.resize(route.targets.size());
    route.custom = edge.input.custom;
    route.most_rows = std::max(fewest_partial_rows, rows_in_cache / route.targets.size());
  }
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
    if (route.edge->muted) continue;
    const Grouping grouping = route.edge->input.grouping;
    if (!route.partial.empty()) {
      scatter(route, block);
    } else if (grouping == Grouping::all) {
      for (Inlet* target : route.targets) target->deliver(batch_, block, route.edge->chained);
    } else {
      const std::size_t index = grouping == Grouping::shuffle ? route.turn++ % route.targets.size() : 0;
      route.targets[index]->deliver(batch_, block, route.edge->chained);
    }
  }
}

void Outlet::scatter(Route& route, const BlockPtr& block) {
  std::vector<int> chosen;
  for (std::size_t row = 0; row < block->size(); ++row) {
    const Tuple tuple = (*block)[row];
    if (!route.custom) {
      add_to_partial(route, choose(route, tuple), tuple, block);
      continue;
    }
    chosen.clear();
    route.custom(tuple, static_cast<int>(route.targets.size()), chosen);
    for (const int target : chosen) add_to_partial(route, target, tuple, block);
  }
}

std::size_t Outlet::choose(Route& route, const Tuple& tuple) const {
  const std::size_t count = route.targets.size();
  const Grouping grouping = route.edge->input.grouping;
  if (grouping == Grouping::direct) return tuple[tuple.size()].integer();
  if (grouping == Grouping::shuffle) return route.turn++ % count;
  const std::uint64_t hash = hash_fields(tuple, route.edge->fields);
  const std::size_t first = pick(hash >> 32, count);
  if (grouping == Grouping::fields) return first;
  const std::size_t second = (first + 1 + pick(static_cast<std::uint32_t>(hash), count - 1)) % count;
  const std::size_t less_used = route.sent[second] < route.sent[first] ? second : first;
  ++route.sent[less_used];
  return less_used;
}

// Short text is copied, so that the reader finds it side by side and in its cache.
void Outlet::add_to_partial(Route& route, std::size_t target, const Tuple& tuple, const BlockPtr& block) {
  if (target >= route.targets.size()) [[unlikely]] {
    fail(Error::Kind::failed, "'{}' sent a tuple on stream '{}' to task {}, but its reader has {} tasks",
         stream_->component, stream_->name, static_cast<std::int64_t>(target), route.targets.size());
  }
  std::shared_ptr<Block>& part = route.partial[target];
  if (!part) part = std::make_shared<Block>(*stream_, route.rows_expected);
  if (part->add_copy(tuple.origin(), tuple.values(), false)) part->hold(block);
  if (part->full() || part->size() >= route.most_rows) send_partial(route, target);
}

void Outlet::send_partial(Route& route, std::size_t target) {
  route.rows_expected = route.partial[target]->size();
  route.targets[target]->deliver(batch_, seal(std::move(route.partial[target]), 0), false);
}

void Outlet::flush(bool only_full) {
  send_block();
  if (only_full) return;
  for (Route& route : routes_) {
    for (std::size_t index = 0; index < route.partial.size(); ++index) {
      if (route.partial[index]) send_partial(route, index);
    }
  }
}

void Outlet::end_batch(const Boundary& boundary) {
  flush(false);
  for (const Route& route : routes_) {
    for (Inlet* target : route.targets) target->deliver(boundary);
  }
  batch_ = boundary.batch + 1;
}

}  // namespace outfall
