#include "outfall/testing.h"

#include "base/fail.h"
#include "base/text.h"
#include "config/topology_file.h"
#include "engine/engine.h"
#include "library/temporary_state.h"
#include "store/store.h"

namespace outfall {
namespace {

class Feed final : public RichSpout {
 public:
  explicit Feed(std::shared_ptr<const Block> input) : input_(std::move(input)) {}
  void declare(Outputs& outputs) const override { outputs.fields(input_->stream().fields); }

  void next(SpoutCollector& out) override {
    const std::int64_t row = out.position("input");
    if (static_cast<std::size_t>(row) == input_->size()) return out.finish();
    const Tuple tuple = (*input_)[row];
    out.send({}, tuple.values());
    out.advance("input", row + 1);
  }

 private:
  std::shared_ptr<const Block> input_;
};

// Only a batch that is finished counts, since the bolt under test may have one replayed.
class Collect final : public BatchBolt {
 public:
  explicit Collect(std::map<std::string, BoltTest::Rows>* result) : result_(result) {}

  void execute(const Tuple& tuple, Emitter& /*out*/) override {
    std::vector<std::string>& row = rows_[tuple.stream().name].emplace_back();
    for (std::size_t i = 0; i < tuple.size(); ++i) row.push_back(tuple[i].to_string());
  }
  void finish_batch(Emitter& /*out*/) override { result_->merge(rows_); }

 private:
  std::map<std::string, BoltTest::Rows>* result_;
  std::map<std::string, BoltTest::Rows> rows_;
};

}  // namespace

BoltTest::BoltTest(std::vector<std::string> input_fields)
    : stream_(std::make_shared<Stream>(Stream{.fields = std::move(input_fields)})),
      input_(std::make_shared<Block>(*stream_)) {}

BoltTest& BoltTest::add(std::span<const Value> values) {
  if (values.size() != stream_->fields.size()) {
    fail(Error::Kind::usage, "a tuple of {} values was sent for {} fields", values.size(),
         stream_->fields.size());
  }
  input_->add_copy(nullptr, values, true);
  return *this;
}

BoltTest::Result BoltTest::run_bolt(TopologyBuilder& builder, Declarer& bolt) const {
  const TemporaryState state;
  builder.set("state", state.path()).set("commit_every", "1d").set("max_rejects", "100%");
  builder.spout<Feed>("input", input_);
  bolt.shuffle("input");

  Result result;
  const Stream* input = stream_.get();
  const std::vector<Stream> streams = builder.build().bolts.front().op->streams({&input, 1}, {.all = true});
  if (!streams.empty()) {
    Declarer& collect = builder.bolt<Collect>("output", &result.emitted);
    for (const Stream& stream : streams)
      stream.direct ? collect.direct("bolt", stream.name) : collect.global("bolt", stream.name);
  }
  Engine(builder.build(), builder.registry, {}).run();

  const Location rejected = open_store(rejected_url(state.path()));
  for (const FileInfo& file : list_if_present(*rejected.store, rejected.path)) {
    if (is_hidden(file.name)) continue;
    for (std::string& line : split(trim(read_file(*rejected.store, rejected / file.name)), '\n')) {
      result.rejected.push_back(std::move(line));
    }
  }
  return result;
}

}  // namespace outfall
