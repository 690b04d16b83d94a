// Storm's first topology: a spout of sentences, a bolt that splits them, and four tasks that count the words.
#include <outfall/outfall.h>

#include <deque>
#include <iostream>
#include <sstream>
#include <syncstream>

using namespace outfall;

class Sentences : public RichSpout {
 public:
  void declare(Outputs& outputs) const override { outputs.fields({"sentence"}); }

  void next(SpoutCollector& out) override {
    if (waiting_.empty()) return out.finish();
    out.emit_with_id(waiting_.front(), sentences_[waiting_.front()]);
    waiting_.pop_front();
  }
  void fail(MessageId id) override { waiting_.push_back(id); }

 private:
  std::vector<std::string> sentences_{"the river runs to the sea", "the sea is never full",
                                      "to the river it returns"};
  std::deque<MessageId> waiting_{0, 1, 2};
};

class SplitWords : public BasicBolt {
 public:
  void declare(Outputs& outputs) const override { outputs.fields({"word"}); }

  void execute(const Tuple& tuple, Emitter& out) override {
    std::istringstream words(tuple["sentence"].to_string());
    for (std::string word; words >> word;) out.emit(word);
  }
};

class CountWords : public BasicBolt {
 public:
  void execute(const Tuple& tuple, Emitter& /*out*/) override { ++counts_[tuple["word"].to_string()]; }

  void cleanup() override {
    for (const auto& [word, count] : counts_) std::osyncstream(std::cout) << word << ' ' << count << '\n';
  }

 private:
  std::map<std::string, int> counts_;
};

int main() {
  TopologyBuilder topology("word-count");
  topology.spout<Sentences>("sentences");
  topology.bolt<SplitWords>("split").parallelism(2).shuffle("sentences");
  topology.bolt<CountWords>("count").parallelism(4).fields("split", {"word"});
  LocalCluster(topology).wait();
}
