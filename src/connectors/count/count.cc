#include "connectors/count/count.h"

#include <algorithm>
#include <array>

#include "base/host.h"
#include "connectors/count/tally.h"
#include "connectors/count/turns.h"

namespace outfall {
namespace count {
namespace {

// Its last field is a count. No user's stream can have this name.
constexpr std::string_view combined_stream = "__combined";

// Adds up its input, and emits the sums when the batch ends or its memory is full.
class Adder : public BlockBolt {
 public:
  Adder(const std::vector<std::string>& by, BoltContext& context)
      : by_(by.begin(), by.end()),
        context_(context),
        memory_(std::clamp<std::size_t>(context.info().memory, 64 << 10, 1 << 30)),
        tally_(by.size()) {}

  void execute(const Block& input) override {
    const bool combined = input.stream().name == combined_stream;
    std::array<std::int64_t, Tally::keys_at_once> counts{};
    for (std::size_t first = 0; first < input.size(); first += counts.size()) {
      const std::size_t rows = std::min(counts.size(), input.size() - first);
      keys_.clear();
      for (std::size_t i = 0; i < rows; ++i) {
        const Tuple tuple = input[first + i];
        for (Field& field : by_) keys_.push_back(field.of(tuple));
        counts[i] = combined ? tuple.values().back().integer() : 1;
      }
      add(keys_, {counts.data(), rows});
    }
  }

 protected:
  virtual void add(std::span<const Value> keys, std::span<const std::int64_t> counts) = 0;

  void emit(std::span<const Value> key, std::int64_t count) {
    Block& block = context_.output();
    block.add_copy(nullptr, key, true);
    block.last_value() = count;
  }
  void emit_counts() {
    tally_.drain([this](std::span<const Value> key, std::int64_t count) { emit(key, count); });
  }

  std::vector<Field> by_;
  BoltContext& context_;
  const std::size_t memory_;
  Tally tally_;

 private:
  std::vector<Value> keys_;
};

class CountTask final : public Adder {
 public:
  CountTask(const std::vector<std::string>& by, Turns& turns, BoltContext& context)
      : Adder(by, context), turns_(turns) {}
  ~CountTask() override { turns_.clear(); }

  [[nodiscard]] bool ready_to_finish() override { return tally_.keys() == 0 || turns_.take(context_); }

  void finish_batch(const Boundary& /*boundary*/) override {
    end_requested_ = false;
    if (tally_.keys() == 0) return;
    emit_counts();
    turns_.pass_on(context_);
  }

 private:
  void add(std::span<const Value> keys, std::span<const std::int64_t> counts) override {
    tally_.add(keys, counts);
    if (tally_.footprint() > memory_ / 4 * 3 && !std::exchange(end_requested_, true))
      context_.request_commit();
    // The end of the batch may be slow to come. Counts that are sent ahead of it still add up.
    if (tally_.footprint() > memory_) emit_counts();
  }

  Turns& turns_;
  bool end_requested_ = false;
};

class CombineTask final : public Adder {
 public:
  using Adder::Adder;

  void finish_batch(const Boundary& /*boundary*/) override {
    emit_counts();
    rows_ = 0;
    pays_ = true;
  }

 private:
  void add(std::span<const Value> keys, std::span<const std::int64_t> counts) override {
    if (!pays_) {
      for (std::size_t i = 0; i < counts.size(); ++i)
        emit(keys.subspan(i * by_.size(), by_.size()), counts[i]);
      return;
    }
    tally_.add(keys, counts);
    rows_ += counts.size();
    if (tally_.footprint() <= memory_) return;
    pays_ = std::exchange(rows_, 0) >= 2 * tally_.keys();
    emit_counts();
  }

  std::size_t rows_ = 0;  // In the tally.
  bool pays_ = true;      // No longer, in a batch whose keys seldom repeat.
};

class Count final : public Operator {
 public:
  Count(std::vector<std::string> by, bool combines) : by_(std::move(by)), combines_(combines) {}

  [[nodiscard]] Reads reads() const override { return {{by_.begin(), by_.end()}}; }

  [[nodiscard]] std::vector<Stream> streams(std::span<const Stream* const> inputs,
                                            const Reads& /*wanted*/) const override {
    for (const Stream* input : inputs) {
      for (const std::string& field : by_) static_cast<void>(input->index_of(field));
    }
    Stream counts{.fields = by_};
    counts.fields.emplace_back("count");
    if (combines_) counts.name = combined_stream;
    return {counts};
  }

  // So that a key has one count in a batch, whatever the grouping.
  [[nodiscard]] std::optional<int> default_parallelism() const override { return 1; }

  [[nodiscard]] std::shared_ptr<Operator> combiner() const override {
    return std::make_shared<Count>(by_, true);
  }

  [[nodiscard]] std::unique_ptr<BlockBolt> make_task(BoltContext& context) override {
    if (combines_) return std::make_unique<CombineTask>(by_, context);
    return std::make_unique<CountTask>(by_, turns_, context);
  }

 private:
  const std::vector<std::string> by_;
  const bool combines_;
  Turns turns_{static_cast<std::size_t>(core_count())};
};

std::shared_ptr<Operator> make_count(const Setting& options, const Registry& /*registry*/) {
  std::vector<std::string> by = options["by"].texts();
  if (std::ranges::count(by, "count") > 0)
    options["by"].refuse("'count' is the result's name; rename it with select");
  return std::make_shared<Count>(std::move(by), false);
}

}  // namespace
}  // namespace count

void register_count(Registry& registry) {
  registry.bolts.push_back({"count",
                            "Emits each batch's counts, as the fields of `by` and `count`",
                            {{"by", Option::Shape::list, "",
                              "The fields to count by; with none, all tuples are counted together"}},
                            count::make_count});
}

}  // namespace outfall
