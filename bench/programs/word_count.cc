// Counts words with a fields grouping and acking on, one tuple at a time.
//
// usage: word_count SENTENCES PASSES COUNTERS COUNTS
// Goes PASSES times through the lines of the file SENTENCES, and writes to the file COUNTS a line for each
// word that a counting task has seen. It fails unless each sentence was acked exactly once.
#include <outfall/outfall.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <fstream>
#include <mutex>
#include <unordered_map>

namespace {

constexpr int spout_tasks = 2;

struct Job {
  std::vector<std::string> sentences;
  std::uint64_t total = 0;
  std::atomic<std::uint64_t> acked = 0;
  std::mutex counts_mutex;
  std::ofstream counts;
};

// Each task emits its own range of the job's sentences.
class Sentences final : public outfall::RichSpout {
 public:
  explicit Sentences(Job* job) : job_(*job) {}

  void declare(outfall::Outputs& outputs) const override { outputs.fields({"sentence"}); }

  void open(outfall::SpoutContext& context) override {
    const outfall::TaskInfo& task = context.info();
    first_ = job_.total * task.index / task.count;
    acked_.resize(job_.total * (task.index + 1) / task.count - first_);
  }

  void next(outfall::SpoutCollector& out) override {
    if (emitted_ == acked_.size()) return out.finish();
    out.emit_with_id(emitted_, job_.sentences[(first_ + emitted_) % job_.sentences.size()]);
    ++emitted_;
  }

  void ack(outfall::MessageId id) override {
    if (acked_.at(id)) throw std::runtime_error("a sentence was acked twice");
    acked_[id] = true;
  }

  void fail(outfall::MessageId /*id*/) override { throw std::runtime_error("a sentence failed"); }

  void close() override { job_.acked += std::count(acked_.begin(), acked_.end(), true); }

 private:
  Job& job_;
  std::uint64_t first_ = 0;
  std::uint64_t emitted_ = 0;
  std::vector<bool> acked_;
};

class SplitWords final : public outfall::BasicBolt {
 public:
  void declare(outfall::Outputs& outputs) const override { outputs.fields({"word"}); }

  void execute(const outfall::Tuple& tuple, outfall::Emitter& out) override {
    std::string_view rest = tuple[0].text();
    for (std::size_t space = 0; (space = rest.find(' ')) != std::string_view::npos;) {
      out.emit(rest.substr(0, space));
      rest.remove_prefix(space + 1);
    }
    out.emit(rest);
  }
};

class CountWords final : public outfall::BasicBolt {
 public:
  explicit CountWords(Job* job) : job_(*job) {}

  void execute(const outfall::Tuple& tuple, outfall::Emitter& /*out*/) override {
    const std::string_view word = tuple[0].text();
    if (const auto known = counts_.find(word); known != counts_.end()) {
      ++known->second;
    } else {
      counts_.emplace(word, 1);
    }
  }

  void cleanup() override {
    const std::lock_guard lock(job_.counts_mutex);
    for (const auto& [word, count] : counts_) job_.counts << word << ' ' << count << '\n';
  }

 private:
  struct ViewHash {
    using is_transparent = void;
    // Not noexcept, so that the map keeps each hash, as Java's does, and need not work it out again.
    std::size_t operator()(std::string_view word) const { return std::hash<std::string_view>()(word); }
  };

  Job& job_;
  std::unordered_map<std::string, std::uint64_t, ViewHash, std::equal_to<>> counts_;
};

}  // namespace

int main(int argc, char** argv) {
  if (argc != 5) {
    std::fputs("usage: word_count SENTENCES PASSES COUNTERS COUNTS\n", stderr);
    return 2;
  }
  Job job;
  std::ifstream sentences(argv[1]);
  for (std::string line; std::getline(sentences, line);) job.sentences.push_back(line);
  job.total = job.sentences.size() * std::stoull(argv[2]);
  job.counts.open(argv[4]);

  outfall::TopologyBuilder topology("word-count");
  topology.spout<Sentences>("sentences", &job).parallelism(spout_tasks);
  topology.bolt<SplitWords>("split").parallelism(spout_tasks).shuffle("sentences");
  topology.bolt<CountWords>("count", &job).parallelism(std::stoi(argv[3])).fields("split", {"word"});
  outfall::LocalCluster(std::move(topology)).wait();

  if (job.acked != job.total) {
    std::fputs("not every sentence was acked\n", stderr);
    return 1;
  }
}
