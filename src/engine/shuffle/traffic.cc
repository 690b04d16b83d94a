#include "engine/shuffle/traffic.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace outfall {
namespace {

std::string traffic_split(const Exchange& exchange, std::size_t hop, std::string_view run) {
  return fmt::format("shuffled {}/{}/{}", exchange.generation(), hop, run);
}

Traffic traffic_at(const Position& position) {
  const std::vector<std::string> numbers = split(position.detail, ' ');
  return {parse_integer(numbers.front()).value_or(0), parse_integer(numbers.back()).value_or(0)};
}

Range add_traffic(std::string split, Run& run, std::uint64_t batch, Traffic traffic) {
  Range range{.split = std::move(split)};
  range.from = run.own_position(range.split);
  if (range.from) traffic += traffic_at(*range.from);
  range.to = {static_cast<std::int64_t>(batch), fmt::format("{} {}", traffic.sent, traffic.received)};
  return range;
}

}  // namespace

Range record_traffic(const Exchange& exchange, std::size_t hop, Run& run, std::uint64_t batch,
                     Traffic traffic) {
  return add_traffic(traffic_split(exchange, hop, run.id().run), run, batch, traffic);
}

std::uint64_t last_batch_sent(const Exchange& exchange, std::size_t hop, Run& run,
                              const std::string& sender) {
  return run.own_position(traffic_split(exchange, hop, sender)).value_or(Position()).offset;
}

Traffic total_traffic(Run& run, std::int64_t generation, std::optional<std::size_t> hop) {
  const std::string prefix = fmt::format("shuffled {}/{}", generation, hop ? fmt::format("{}/", *hop) : "");
  return run.ledger().look([&](const LedgerState& state) {
    const Positions& own = state.own_positions();
    Traffic total;
    for (auto at = own.lower_bound(prefix); at != own.end() && at->first.starts_with(prefix); ++at)
      total += traffic_at(at->second);
    return total;
  });
}

// The count is taken first, so that all that it covers lies before the ends.
Crossing::Crossing(const Exchange& exchange, std::size_t hop, Run& run)
    : exchange_(exchange),
      hop_(hop),
      sent_(total_traffic(run, exchange.generation(), hop).sent),
      ends_(exchange.shuffle().ends(exchange.channels()[hop])) {}

bool Crossing::is_over(Run& run) const {
  return run.ledger().look([&](const LedgerState& state) {
    return std::ranges::all_of(ends_, [&](const Shuffle::End& end) {
      return state.position(shuffle_spout_name, end.split).value_or(Position()).offset >= end.offset;
    });
  });
}

std::int64_t Crossing::write_off_missing(Run& run) const {
  const auto missing = [&] { return sent_ - total_traffic(run, exchange_.generation(), hop_).received; };
  for (std::int64_t count = missing(); count > 0; count = missing()) {
    const Range range = add_traffic(traffic_split(exchange_, hop_, "lost"), run, 0, {0, count});
    // Another worker may have written them off between the two looks.
    if (count == missing() && run.try_append({.kind = Entry::Kind::reserve, .ranges = {range}})) return count;
  }
  return 0;
}

void Quarantine::admit(std::vector<std::string> partitions) {
  if (held_.empty()) held_ = std::move(partitions);
}

std::set<std::string> Quarantine::release(Run& run) {
  if (held_.empty()) return {};
  for (; hop_ < exchange_.hops.size(); ++hop_) {
    if (!crossing_) crossing_.emplace(exchange_, hop_, run);
    if (!crossing_->is_over(run)) return {};
    crossing_.reset();
  }
  hop_ = 0;
  const std::vector<std::string> released = std::exchange(held_, {});
  return {released.begin(), released.end()};
}

}  // namespace outfall
