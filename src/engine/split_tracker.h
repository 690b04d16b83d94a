#pragma once

#include <deque>
#include <map>
#include <vector>

#include "ledger/entry.h"

namespace outfall {

// The moves of one spout task that are not committed yet.
class SplitTracker {
 public:
  // Null unless that split has such a move.
  [[nodiscard]] SplitPtr find(std::string_view name) const;
  [[nodiscard]] bool settled() const;
  [[nodiscard]] std::size_t moving() const { return moving_.size(); }  // In the open batch.

  void advance(const SplitPtr& split, Position to);
  [[nodiscard]] std::vector<Range> end_batch();
  // Forgets the oldest ended batch, which is committed, and returns where it left its splits.
  [[nodiscard]] Positions take_committed();

 private:
  struct Move {
    SplitPtr split;
    std::optional<Position> from;
    Position to;
  };
  using Moves = std::map<std::string, Move, std::less<>>;

  Moves moving_;
  std::deque<Moves> ended_;
};

}  // namespace outfall
