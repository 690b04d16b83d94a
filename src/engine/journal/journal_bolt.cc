#include "engine/journal/journal_bolt.h"

#include "engine/journal/journal_file.h"

namespace outfall {
namespace {

// So that the target works on one batch while the next is read.
constexpr std::uint64_t early_commit_size = 4 << 20;
// So that neither a transaction nor the journal grows with the backlog.
constexpr std::uint64_t largest_batch = 128 << 20;
constexpr Duration look_every{20};

class JournalTask final : public BlockBolt {
 public:
  JournalTask(const Journal& journal, BoltContext& context, std::uint64_t commit_size)
      : journal_(journal), context_(context), commit_size_(commit_size) {}

  [[nodiscard]] bool ready_for_input() override {
    if (!writer_ || writer_->size() < largest_batch || !journal_.is_publishing()) return true;
    context_.wake_at(Clock::now() + look_every);
    return false;
  }

  void execute(const Block& input) override {
    if (!writer_) {
      const Blocking blocking;
      auto [file, staged] = journal_.create(context_.run().id());
      writer_ = std::make_shared<JournalWriter>(std::move(file));
      staged_ = std::move(staged);
    }
    writer_->add(input);
    if (writer_->size() >= commit_size_) context_.request_commit();
  }

  void finish_batch(const Boundary& /*boundary*/) override {
    if (!writer_) return;
    context_.stage([writer = std::move(writer_), staged = staged_] {
      Output output = writer->close();
      output.staged = staged;
      return std::vector{output};
    });
  }

 private:
  const Journal& journal_;
  BoltContext& context_;
  const std::uint64_t commit_size_;
  std::shared_ptr<JournalWriter> writer_;  // Null until the batch has a tuple.
  std::string staged_;
};

}  // namespace

std::unique_ptr<BlockBolt> JournalBolt::make_task(BoltContext& context) {
  return std::make_unique<JournalTask>(journal_, context, commits_early_ ? early_commit_size : largest_batch);
}

}  // namespace outfall
