#include "base/activity.h"
#include "components/user_bolt.h"

namespace outfall {
namespace {

class BasicTask final : public BlockBolt {
 public:
  BasicTask(const UserOperator<BasicBolt, BasicTask>& component, BoltContext& context)
      : context_(context),
        retries_(context.info().retries),
        out_(component.routing, context),
        ticker_(context),
        bolt_(component.make()) {
    bolt_->prepare(context);
    restore_state(*bolt_, context);
  }
  ~BasicTask() override {
    call_at_end(context_.info().component, [&] { bolt_->cleanup(); });
  }

  void execute(const Block& input) override {
    out_.read_from(&input);
    for (std::size_t row = 0, rows = input.size(); row < rows; ++row) {
      const Tuple tuple = input[row];
      for (int tries = 0; const auto failure = attempt(tuple); ++tries) {
        if (tries == retries_) {
          context_.reject(tuple, *failure);
          break;
        }
        Activity::note_retry();
      }
    }
    out_.read_from(nullptr);
  }

  // A tick that fails is not retried: the next one comes.
  void wake() override {
    if (ticker_.due()) static_cast<void>(attempt(ticker_.tuple()));
  }

  void finish_batch(const Boundary& /*boundary*/) override { save_state(*bolt_, context_); }

 private:
  std::optional<std::string> attempt(const Tuple& tuple) {
    return out_.attempt(tuple.origin(), [&] { bolt_->execute(tuple, out_); });
  }

  BoltContext& context_;
  const int retries_;
  TentativeEmitter out_;
  Ticker ticker_;
  std::unique_ptr<BasicBolt> bolt_;
};

}  // namespace

std::shared_ptr<Operator> adapt(Factory<BasicBolt> make) {
  return std::make_shared<UserOperator<BasicBolt, BasicTask>>(std::move(make));
}

}  // namespace outfall
