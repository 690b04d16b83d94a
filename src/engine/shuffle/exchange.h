#pragma once

#include <mutex>

#include "engine/plan.h"
#include "outfall/shuffle.h"

namespace outfall {

// The name of the spout that reads a topology's shuffle.
inline constexpr const char* shuffle_spout_name = "__shuffle";

// A topology's use of its shuffle: a hop for each bolt behind it, and the one spout that feeds them all.
// Safe on any thread.
class Exchange final : public Source {
 public:
  struct Hop {
    const Plan::Node* packer;  // Has the bolt's inputs, and as many tasks.
    const Plan::Node* bolt;
  };

  Exchange(std::shared_ptr<Shuffle> shuffle, std::string topology)
      : shuffle_(std::move(shuffle)), topology_(std::move(topology)) {}

  [[nodiscard]] Shuffle& shuffle() const { return *shuffle_; }
  // Equal for two workers only if each can read what the other sends, and both give a key the same task.
  [[nodiscard]] std::string signature() const;
  // One for each hop. Each generation has channels of its own.
  [[nodiscard]] std::vector<Channel> channels_of(std::string_view ledger_key, std::int64_t generation) const;

  // Before any task is made. A process keeps to one generation.
  void bind(std::string_view ledger_key, std::int64_t generation);
  // Zero until then.
  [[nodiscard]] std::int64_t generation() const { return generation_; }
  [[nodiscard]] const std::vector<Channel>& channels() const { return channels_; }

  [[nodiscard]] std::vector<Stream> streams() const override { return std::vector<Stream>(hops.size()); }
  [[nodiscard]] Address address() const override;
  [[nodiscard]] std::unique_ptr<Spout> make_task() override;
  void check() override { shuffle_->check(); }
  [[nodiscard]] std::map<std::string, Lag> lag(const Positions& positions) override;
  [[nodiscard]] Position locate(std::string_view split, const Position& current,
                                std::string_view where) override;

  std::vector<Hop> hops;  // Each after those that lead to it.

 private:
  const std::shared_ptr<Shuffle> shuffle_;
  const std::string topology_;
  std::vector<Channel> channels_;
  std::shared_ptr<Source> view_;
  std::atomic<std::int64_t> generation_ = 0;  // Set after those two.
};

// Cuts a finished plan ahead of each bolt that is `shuffled`, and sets `plan.exchange` if there are any.
// `memory` is for reading and sending together.
void add_shuffle(const Topology& topology, std::size_t memory, Plan& plan);

}  // namespace outfall
