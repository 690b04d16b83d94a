// One bolt of each kind between a spout that keeps its place and a file sink: exactly once, also if it is
// killed and run again. Usage: three_bolts DESTINATION
#include <outfall/outfall.h>

#include <future>
#include <iostream>

using namespace outfall;

class Numbers : public RichSpout {
 public:
  void declare(Outputs& outputs) const override { outputs.fields({"n"}); }

  void next(SpoutCollector& out) override {
    const std::int64_t done = out.position("numbers");
    if (done == 100) return out.finish();
    out.emit(done + 1);
    out.advance("numbers", done + 1);
    if ((done + 1) % 25 == 0) out.end_batch();
  }
};

// Basic: acked for you. The tuple that fails is retried, and then goes to the dead letters.
class Square : public BasicBolt {
 public:
  void declare(Outputs& outputs) const override { outputs.fields({"square"}); }

  void execute(const Tuple& tuple, Emitter& out) override {
    const std::int64_t n = tuple["n"].integer();
    if (n == 13) throw Failure("unlucky");
    out.emit(n * n);
  }
};

// Rich: answers later, from another thread, as a call to a slow service would.
class Negate : public RichBolt {
 public:
  void declare(Outputs& outputs) const override { outputs.fields({"negative"}); }

  void execute(const TupleRef& tuple, BoltCollector& out) override {
    calls_.push_back(std::async(std::launch::async, [tuple, &out] {
      out.emit_anchored(tuple, -tuple["square"].integer());
      out.ack(tuple);
    }));
  }
  void flush(BoltCollector& /*out*/) override { calls_.clear(); }
  void cleanup() override { calls_.clear(); }

 private:
  std::vector<std::future<void>> calls_;
};

// Batch: a fresh instance for each batch, with a running total that is committed with it.
class Total : public BatchBolt, public Stateful {
 public:
  void declare(Outputs& outputs) const override { outputs.fields({"tuples", "total"}); }

  void execute(const Tuple& tuple, Emitter& /*out*/) override {
    ++tuples_;
    total_ += tuple["negative"].integer();
  }
  void finish_batch(Emitter& out) override {
    if (tuples_ > 0) out.emit(tuples_, total_);
  }
  std::string save() override { return std::to_string(total_); }
  void restore(std::string_view state) override { total_ = std::stoll(std::string(state)); }

 private:
  int tuples_ = 0;
  std::int64_t total_ = 0;
};

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  TopologyBuilder topology("three-bolts");
  topology.spout<Numbers>("numbers");
  topology.bolt<Square>("square").shuffle("numbers");
  topology.bolt<Negate>("negate").shuffle("square");
  topology.bolt<Total>("total").global("negate");
  topology.bolt("lake", "files", {{"url", argv[1]}}).shuffle("total");
  const Progress done = LocalCluster(topology).wait();
  std::cout << done.records << " records, " << done.rejected << " rejected\n";
}
