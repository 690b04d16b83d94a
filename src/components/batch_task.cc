#include <map>
#include <mutex>

#include "base/activity.h"
#include "base/checksum.h"
#include "base/fail.h"
#include "components/user_bolt.h"

namespace outfall {
namespace {

class BatchTask;

// Outlives the replays, so it is here that they are counted.
class BatchOperator final : public UserOperator<BatchBolt, BatchTask> {
 public:
  using UserOperator::UserOperator;
  [[nodiscard]] bool follows_batches() const override { return true; }

  // How often this has now failed in this batch.
  int count_failure(std::uint64_t batch, std::uint64_t what) {
    const std::lock_guard lock(mutex_);
    // A replayed tuple may fall into the batch after its own.
    std::erase_if(failures_, [&](const auto& entry) { return entry.second.first + 2 < batch; });
    auto& [last_batch, count] = failures_[what];
    last_batch = batch;
    return ++count;
  }

 private:
  std::mutex mutex_;
  std::map<std::uint64_t, std::pair<std::uint64_t, int>> failures_;
};

// By its contents, since not every spout gives a replayed tuple its old position.
std::uint64_t identify(const Tuple& tuple) {
  std::uint64_t hash = 1;
  for (std::size_t i = 0; i < tuple.size(); ++i) hash = hash64(tuple[i].bytes(), hash);
  return hash;
}

class BatchTask final : public BlockBolt {
 public:
  BatchTask(UserOperator<BatchBolt, BatchTask>& component, BoltContext& context)
      : component_(static_cast<BatchOperator&>(component)),
        context_(context),
        out_(component.routing, context),
        ticker_(context) {}
  ~BatchTask() override {
    if (bolt_) call_at_end(context_.info().component, [&] { bolt_->dropped(); });
  }

  void execute(const Block& input) override {
    out_.read_from(&input);
    for (std::size_t row = 0; row < input.size(); ++row) {
      const Tuple tuple = input[row];
      const auto failure = out_.attempt(tuple.origin(), [&] { bolt().execute(tuple, out_); });
      if (!failure) continue;
      replay_unless_spent(context_.batch(), identify(tuple), *failure);
      context_.reject(tuple, *failure);
    }
    out_.read_from(nullptr);
  }

  void wake() override {
    if (ticker_.due())
      static_cast<void>(out_.attempt(nullptr, [&] { bolt().execute(ticker_.tuple(), out_); }));
  }

  void finish_batch(const Boundary& boundary) override {
    if (const auto failure = out_.attempt(nullptr, [&] { bolt().finish_batch(out_); })) {
      replay_unless_spent(boundary.batch, boundary.batch, *failure);
      fail(Error::Kind::failed, "'{}' cannot finish batch {}: {}", context_.info().component, boundary.batch,
           *failure);
    }
    if (auto* stateful = dynamic_cast<Stateful*>(bolt_.get()))
      context_.save_state(*(state_ = stateful->save()));
    bolt_.reset();
  }

 private:
  BatchBolt& bolt() {
    if (bolt_) return *bolt_;
    bolt_ = component_.make();
    bolt_->prepare(context_, context_.batch());
    // Each instance takes up the state where the one before left it.
    state_ ? dynamic_cast<Stateful&>(*bolt_).restore(*state_) : restore_state(*bolt_, context_);
    return *bolt_;
  }

  void replay_unless_spent(std::uint64_t batch, std::uint64_t what, const std::string& failure) {
    if (component_.count_failure(batch, what) > context_.info().retries) return;
    Activity::note_retry();
    fail(Error::Kind::superseded, "'{}' failed batch {}: {}", context_.info().component, batch, failure);
  }

  BatchOperator& component_;
  BoltContext& context_;
  TentativeEmitter out_;
  Ticker ticker_;
  std::optional<std::string> state_;
  std::unique_ptr<BatchBolt> bolt_;
};

}  // namespace

std::shared_ptr<Operator> adapt(Factory<BatchBolt> make) {
  return std::make_shared<BatchOperator>(std::move(make));
}

}  // namespace outfall
