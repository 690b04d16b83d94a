#include "connectors/count/count.h"

#include <algorithm>

#include "connectors/count/tally.h"

namespace outfall {
namespace count {
namespace {

class CountTask final : public BlockBolt {
 public:
  CountTask(const std::vector<std::string>& by, BoltContext& context)
      : by_(by.begin(), by.end()),
        key_(by.size()),
        context_(context),
        memory_(std::clamp<std::size_t>(context.info().memory, 64 << 10, 1 << 30)) {}

  void execute(const Block& input) override {
    for (std::size_t row = 0; row < input.size(); ++row) {
      for (std::size_t i = 0; i < by_.size(); ++i) key_[i] = by_[i].of(input[row]);
      tally_.add(key_);
      // The end of the batch may be slow to come. Counts that are sent ahead of it still add up.
      if (tally_.footprint() > memory_) emit_counts();
      if (tally_.footprint() > memory_ / 4 * 3 && !std::exchange(end_requested_, true))
        context_.request_commit();
    }
  }

  void finish_batch(const Boundary& /*boundary*/) override {
    emit_counts();
    end_requested_ = false;
  }

 private:
  void emit_counts() {
    tally_.drain([this](std::span<const Value> key, std::int64_t count) {
      Block& block = context_.output();
      block.add_copy(nullptr, key, true);
      block.last_value() = count;
    });
  }

  std::vector<Field> by_;
  std::vector<Value> key_;
  BoltContext& context_;
  const std::size_t memory_;
  Tally tally_;
  bool end_requested_ = false;
};

class Count final : public Operator {
 public:
  explicit Count(const Setting& by) : by_(by.texts()) {
    if (std::ranges::count(by_, "count") > 0)
      by.refuse("'count' is the result's name; rename it with select");
  }

  [[nodiscard]] Reads reads() const override { return {{by_.begin(), by_.end()}}; }

  [[nodiscard]] std::vector<Stream> streams(std::span<const Stream* const> inputs,
                                            const Reads& /*wanted*/) const override {
    for (const Stream* input : inputs) {
      for (const std::string& field : by_) static_cast<void>(input->index_of(field));
    }
    Stream counts{.fields = by_};
    counts.fields.emplace_back("count");
    return {counts};
  }

  // So that a key has one count in a batch, whatever the grouping.
  [[nodiscard]] std::optional<int> default_parallelism() const override { return 1; }

  [[nodiscard]] std::unique_ptr<BlockBolt> make_task(BoltContext& context) override {
    return std::make_unique<CountTask>(by_, context);
  }

 private:
  const std::vector<std::string> by_;
};

}  // namespace
}  // namespace count

void register_count(Registry& registry) {
  registry.bolts.push_back({"count",
                            "Emits each batch's counts, as the fields of `by` and `count`",
                            {{"by", Option::Shape::list, "",
                              "The fields to count by; with none, all tuples are counted together"}},
                            [](const Setting& options, const Registry&) {
                              return std::make_shared<count::Count>(options["by"]);
                            }});
}

}  // namespace outfall
