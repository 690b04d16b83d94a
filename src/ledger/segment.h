#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/spill.h"
#include "outfall/spout.h"

namespace outfall {

using PositionsBySource = std::map<std::string, Positions, std::less<>>;

// Positions in order of source and split, which never change. They are kept in a local file with only a
// sparse index in memory, so that looking one up never waits for a store. Safe on any thread.
class Segment {
 public:
  using Append = std::function<void(std::string_view bytes)>;
  // Oldest first: a later one overrides those before it.
  using Stack = std::vector<std::shared_ptr<const Segment>>;

  // Of bytes in the stored form, which docs/ledger.md describes. A Failure if they are not.
  explicit Segment(const std::function<void(const Append&)>& produce);
  // What the segments add up to for the sources in `newest`, which overrides them. The source with no name is
  // left out.
  [[nodiscard]] static std::shared_ptr<const Segment> merge(const Stack& stack,
                                                            const PositionsBySource& newest);
  // Shows what they add up to for one source.
  static void walk(const Stack& stack, const std::string& source, const Positions& newest,
                   const PositionVisitor& visit);

  [[nodiscard]] std::optional<Position> find(std::string_view source, std::string_view split) const;
  void copy_to(const Append& append) const;
  [[nodiscard]] std::uint64_t count() const { return count_; }
  [[nodiscard]] std::uint32_t checksum() const { return checksum_; }

 private:
  class Cursor;
  struct Page {
    std::string first_key;
    Spill::Extent extent;
  };

  Spill file_;
  std::vector<Page> pages_;
  std::uint64_t count_ = 0;
  std::uint32_t checksum_ = 0;
};

}  // namespace outfall
