#pragma once

#include "engine/journal/journal.h"
#include "outfall/bolt.h"

namespace outfall {

// Follows a bolt that has a target, and stages what that emits.
class JournalBolt final : public Operator {
 public:
  // With `commits_early`, a batch ends as soon as it is worth a transaction.
  JournalBolt(const Journal::Host& host, std::string sink, Target* target, bool commits_early)
      : journal_(host, std::move(sink), target), commits_early_(commits_early) {}

  [[nodiscard]] std::vector<Stream> streams(std::span<const Stream* const> /*inputs*/,
                                            const Reads& /*wanted*/) const override {
    return {};
  }
  [[nodiscard]] Destination* destination() override { return &journal_; }
  [[nodiscard]] std::unique_ptr<BlockBolt> make_task(BoltContext& context) override;

 private:
  Journal journal_;
  const bool commits_early_;
};

}  // namespace outfall
