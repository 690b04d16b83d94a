#pragma once

#include "engine/shuffle/traffic.h"
#include "engine/task_core.h"

namespace outfall {

// The spout that reads a shuffle. It passes on the messages of committed batches, tells each task behind the
// shuffle whether it is this worker's, and ends once the other spouts have and every hop is empty.
class Receiver final : public Spout, Mailbox {
 public:
  explicit Receiver(const Exchange& exchange) : exchange_(exchange) {}
  ~Receiver() override;

  void open(SpoutContext& context) override;
  Next next() override;
  void committed(const Positions& positions) override;
  void vouch() override { reader_->vouch(); }
  void rewind() override;

 private:
  void hold(std::string_view channel, const std::set<int>& partitions) override;
  Fate fate(std::string_view channel, std::string_view label) override;
  void take(std::string_view channel, int partition, std::string_view message) override;

  [[nodiscard]] TaskCore& core() const { return core_of(*context_); }
  [[nodiscard]] std::size_t hop_of(std::string_view channel) const;
  void ask_after_others();
  [[nodiscard]] bool drained();
  void commit_if_caught_up();
  void trim();

  // What lasts for one attempt.
  struct Reading {
    std::map<std::size_t, std::set<int>> held;  // By hop.
    std::set<std::string> awaited;              // Other runs, with a batch that is open.
    std::set<std::string> fenced;
    // For the end: the hop that is being emptied, the last batch that feeds it, and what it then held.
    std::size_t hop = 0;
    std::optional<std::uint64_t> last_batch;
    std::unique_ptr<Crossing> crossing;
  };

  const Exchange& exchange_;
  SpoutContext* context_ = nullptr;
  std::shared_ptr<Source> source_;
  std::unique_ptr<Spout> reader_;
  Reading now_;
  Clock::time_point next_question_;
  Positions untrimmed_;
  Clock::time_point next_trim_;
};

}  // namespace outfall
