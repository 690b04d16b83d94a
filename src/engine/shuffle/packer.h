#pragma once

#include <functional>

#include "engine/plan.h"

namespace outfall {

// Takes the place of a bolt behind the shuffle. Task N sends its input to partition N, from which one worker
// feeds the bolt's own task N.
class Packer final : public Operator {
 public:
  explicit Packer(std::size_t hop) : hop_(hop) {}

  [[nodiscard]] std::vector<Stream> streams(std::span<const Stream* const> /*inputs*/,
                                            const Reads& /*wanted*/) const override {
    return {};
  }
  [[nodiscard]] std::unique_ptr<BlockBolt> make_task(BoltContext& context) override;

 private:
  const std::size_t hop_;
};

// Which batch of which run sent a message.
struct Label {
  std::string run;
  std::uint64_t batch = 0;

  [[nodiscard]] std::string text() const;
  [[nodiscard]] static std::optional<Label> of(std::string_view text);
};

// The blocks in a message from one of that node's tasks. A Failure if it is damaged.
void unpack(const Plan::Node& packer, std::string_view message,
            const std::function<void(std::shared_ptr<Block> block, std::size_t bytes)>& take);

}  // namespace outfall
