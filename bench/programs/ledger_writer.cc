// One of many workers on a ledger, with a split of its own that trickles.
//
// usage: ledger_writer DEST USER SPLIT
// It runs until its input ends. For each commit it prints the time, in seconds since 1970, and the
// milliseconds from the end of the batch until the spout is told; and last, how many records it landed.
#include <outfall/outfall.h>

#include <cstdio>
#include <deque>

namespace {

using namespace std::chrono_literals;
using outfall::Clock;

class Trickle final : public outfall::Spout {
 public:
  explicit Trickle(std::string name) : name_(std::move(name)) {}

  void open(outfall::SpoutContext& context) override { context_ = &context; }

  Next next() override {
    const Clock::time_point now = Clock::now();
    const bool is_new_batch = context_->batch() != std::exchange(batch_, context_->batch());
    if (is_new_batch && split_) ended_.push_back(now);
    if (!is_new_batch && now < due_) return Next::idle;
    due_ = now + 1s;
    split_ = context_->claim(name_);
    const std::int64_t offset = split_->position().value_or(outfall::Position()).offset;
    outfall::add_record(context_->output(), split_, offset, 0, "a record");
    context_->advance(split_, {offset + 1});
    return Next::idle;
  }

  void committed(const outfall::Positions& /*positions*/) override {
    if (ended_.empty()) return;
    const std::chrono::duration<double> time = std::chrono::system_clock::now().time_since_epoch();
    const std::chrono::duration<double, std::milli> took = Clock::now() - ended_.front();
    std::printf("%.3f %.2f\n", time.count(), took.count());
    ended_.pop_front();
  }

  void rewind() override { throw outfall::Error(outfall::Error::Kind::failed, "a batch was dropped"); }

 private:
  const std::string name_;
  outfall::SpoutContext* context_ = nullptr;
  outfall::SplitPtr split_;
  std::uint64_t batch_ = 0;
  Clock::time_point due_;
  std::deque<Clock::time_point> ended_;
};

class TrickleSource final : public outfall::Source {
 public:
  explicit TrickleSource(std::string name) : name_(std::move(name)) {}

  [[nodiscard]] std::vector<outfall::Stream> streams() const override {
    return {{.fields = {"value"}, .raw = true}};
  }
  [[nodiscard]] outfall::Address address() const override { return {"trickle", {}}; }
  [[nodiscard]] std::unique_ptr<outfall::Spout> make_task() override {
    return std::make_unique<Trickle>(name_);
  }
  void check() override {}
  [[nodiscard]] outfall::Position locate(std::string_view /*split*/, const outfall::Position& current,
                                         std::string_view /*where*/) override {
    return current;
  }

 private:
  const std::string name_;
};

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) {
    std::fputs("usage: ledger_writer DEST USER SPLIT\n", stderr);
    return 2;
  }
  outfall::TopologyBuilder topology("writers");
  topology.set("commit_every", "5s");
  topology.spout<TrickleSource>("trickle", std::string(argv[3]));
  topology.bolt("lake", "files", {{"url", argv[1]}, {"user", argv[2]}}).shuffle("trickle");
  outfall::LocalCluster cluster(std::move(topology));
  while (std::getchar() != EOF) {
  }
  cluster.stop();
  std::printf("%s\n", std::to_string(cluster.wait().records).c_str());
}
