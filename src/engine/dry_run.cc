#include "engine/dry_run.h"

#include <atomic>

#include "ledger/run.h"
#include "ledger/status.h"
#include "outfall/error.h"
#include "outfall/target.h"
#include "store/memory/memory_store.h"

namespace outfall {
namespace {

// For a spout that cannot tell that it has no more.
constexpr std::chrono::seconds wait_for_first_record{15};
constexpr std::chrono::seconds wait_for_next_record{3};

struct Quota {
  std::size_t most = 0;
  std::atomic<std::size_t> taken = 0;
};

// It never says that anything is committed, so the source is told nothing.
class SampledSpout final : public Spout {
 public:
  SampledSpout(Source& source, Quota& quota) : source_(source), quota_(quota) {}

  void open(SpoutContext& context) override {
    context_ = &context;
    rewind();
  }
  // A spout that is rewound may ack what the ledger has.
  void rewind() override {
    quota_.taken = 0;
    spout_.reset();
    spout_ = source_.make_task();
    spout_->open(*context_);
    deadline_ = Clock::now() + wait_for_first_record;
  }
  void vouch() override { spout_->vouch(); }
  Next next() override {
    const std::size_t taken = quota_.taken;
    if (std::exchange(seen_, taken) != taken) deadline_ = Clock::now() + wait_for_next_record;
    return taken >= quota_.most || Clock::now() > deadline_ ? Next::done : spout_->next();
  }

 private:
  Source& source_;
  Quota& quota_;
  SpoutContext* context_ = nullptr;
  std::unique_ptr<Spout> spout_;
  std::size_t seen_ = 0;
  Clock::time_point deadline_;
};

class SampledSource final : public Source {
 public:
  SampledSource(std::shared_ptr<Source> source, std::shared_ptr<Quota> quota)
      : source_(std::move(source)), quota_(std::move(quota)) {
    source_->only_look();
  }

  [[nodiscard]] std::vector<Stream> streams() const override { return source_->streams(); }
  [[nodiscard]] Address address() const override { return source_->address(); }
  [[nodiscard]] std::unique_ptr<Spout> make_task() override {
    return std::make_unique<SampledSpout>(*source_, *quota_);
  }
  void check() override { source_->check(); }
  [[nodiscard]] Position locate(std::string_view split, const Position& current,
                                std::string_view where) override {
    return source_->locate(split, current, where);
  }

 private:
  const std::shared_ptr<Source> source_;
  const std::shared_ptr<Quota> quota_;
};

// A bolt for a finished plan, whose streams are settled.
class Step final : public Operator {
 public:
  using Execute = std::function<void(const Tuple& tuple, BoltContext& context)>;

  explicit Step(Execute execute) : execute_(std::move(execute)) {}

  [[nodiscard]] std::vector<Stream> streams(std::span<const Stream* const> /*inputs*/,
                                            const Reads& /*wanted*/) const override {
    return {};
  }
  [[nodiscard]] bool is_one_to_one() const override { return true; }
  [[nodiscard]] std::unique_ptr<BlockBolt> make_task(BoltContext& context) override {
    return std::make_unique<Task>(execute_, context);
  }

 private:
  struct Task final : BlockBolt {
    Task(const Execute& each, BoltContext& context) : each(each), context(context) {}
    void execute(const Block& input) override {
      for (std::size_t row = 0; row < input.size(); ++row) each(input[row], context);
    }

    const Execute& each;
    BoltContext& context;
  };

  const Execute execute_;
};

// The node that the bolts read becomes a gate, behind a new one for the spout.
void sample_spout(Plan& plan, Plan::Node& node, std::size_t records, Previews& previews) {
  const auto quota = std::make_shared<Quota>();
  quota->most = records;
  Plan::Node& spout = plan.nodes.emplace_front(node);
  spout.source = std::make_shared<SampledSource>(std::exchange(node.source, nullptr), quota);
  for (std::size_t stream = 0; stream < spout.streams.size(); ++stream)
    node.inputs.push_back({.from = &spout, .stream = stream, .chained = true});
  node.op = std::make_shared<Step>([quota, &spout, &previews](const Tuple& tuple, BoltContext& context) {
    if (quota->taken++ >= quota->most) return;
    Value* values = context.emit(tuple, &tuple.stream() - spout.streams.data());
    for (std::size_t i = 0; i < tuple.size() + (tuple.stream().direct ? 1 : 0); ++i) values[i] = tuple[i];
    const std::lock_guard lock(previews.mutex);
    ++previews.records;
  });
}

std::string as_json_line(const Tuple& tuple) {
  Buffer json;
  for (std::size_t i = 0; i < tuple.size(); ++i) {
    const std::string& name = tuple.stream().fields[i];
    if (name == whole_record_field) return tuple[i].to_string();
    json.push_back(i == 0 ? '{' : ',');
    Value(name).append_json(json);
    json.push_back(':');
    try {
      tuple[i].append_json(json);
    } catch (const Failure&) {
      tuple[i].append_text(json);
    }
  }
  return std::string(json.view()) + '}';
}

void preview_sink(Plan::Node& node, Previews& previews) {
  const Target* target = node.inputs.front().from->op ? node.inputs.front().from->op->target() : nullptr;
  node.op = std::make_shared<Step>([target, &previews](const Tuple& tuple, BoltContext& context) {
    Preview preview = target != nullptr ? target->preview(tuple) : Preview();
    if (preview.place.empty()) preview.place = "bolt " + context.info().component;
    if (preview.text.empty()) preview.text = as_json_line(tuple);
    const std::lock_guard lock(previews.mutex);
    previews.lines[preview.place].push_back(std::move(preview.text));
  });
}

}  // namespace

void rehearse_plan(Plan& plan, std::size_t records, Previews& previews,
                   const std::function<bool(const Plan::Node&)>& is_harmless) {
  std::vector<Plan::Node*> spouts;
  for (Plan::Node& node : plan.nodes) {
    if (node.source) {
      spouts.push_back(&node);
    } else if ((node.streams.empty() || node.op->destination() != nullptr) && !is_harmless(node)) {
      preview_sink(node, previews);
    }
  }
  for (Plan::Node* spout : spouts) sample_spout(plan, *spout, records, previews);
  plan.lineage = trace_lineage(plan);
}

Location copy_of_ledger(const Location& state) {
  Entry start{.kind = Entry::Kind::start};
  if (is_ledger(state)) {
    const LedgerState ledger = read_status(state).state;
    start.sources = ledger.sources;
    for (const auto& source : ledger.positions) {
      ledger.walk(source.first)([&](const std::string& split, const Position& position) {
        start.ranges.push_back({source.first, split, {}, position});
      });
    }
  }
  Location copy = in_memory(state);
  Run run(copy, {}, {});
  static_cast<void>(run.try_append(std::move(start)));
  run.finish();
  return copy;
}

}  // namespace outfall
