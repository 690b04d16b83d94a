// A bolt with saved state, and one that fans out, for the tests of shuffles.
#include <outfall/components.h>
#include <outfall/plugin.h>

#include <map>
#include <sstream>

using namespace outfall;

// Emits each key with how often it has come. A tick counts as the key tick-TASK, and the key `bad` fails.
class RunningTotal : public BasicBolt, public Stateful {
 public:
  void declare(Outputs& outputs) const override { outputs.fields({"key", "total"}); }
  void prepare(TaskContext& context) override { tick_ = "tick-" + std::to_string(context.info().index); }

  void execute(const Tuple& tuple, Emitter& out) override {
    const std::string key = tuple.is_tick() ? tick_ : tuple[0].to_string();
    if (key == "bad") throw Failure("a bad key");
    out.emit(key, ++totals_[key]);
  }

  std::string save() override {
    std::ostringstream state;
    for (const auto& [key, total] : totals_) state << key << ' ' << total << '\n';
    return state.str();
  }

  void restore(std::string_view saved) override {
    std::istringstream state{std::string(saved)};
    for (std::string key; state >> key;) state >> totals_[key];
  }

 private:
  std::string tick_;
  std::map<std::string, std::int64_t> totals_;
};

class Words : public BasicBolt {
 public:
  void declare(Outputs& outputs) const override { outputs.fields({"word"}); }

  void execute(const Tuple& tuple, Emitter& out) override {
    std::istringstream words(tuple[0].to_string());
    for (std::string word; words >> word;) out.emit(word);
  }
};

static void add_parts(Registry& registry) {
  registry.bolts.push_back(component_type<Words>("words"));
  registry.bolts.push_back(component_type<RunningTotal>("running_total"));
}

OUTFALL_PLUGIN(add_parts);
