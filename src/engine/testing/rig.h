#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "engine/engine.h"
#include "store/testing/fixtures.h"

// Runs topologies in this process, from lists of records into real files.
namespace outfall::fixtures {

struct Record {
  std::optional<std::string> value;
  std::optional<std::string> key;
  std::int64_t time_ms = 0;
};

// Each list is a split, with the fields `value` and `key`. Tasks share the splits out.
class ListSource final : public Source {
 public:
  explicit ListSource(std::vector<std::vector<Record>> splits) : splits(std::move(splits)) {}

  [[nodiscard]] std::vector<Stream> streams() const override {
    return {{.fields = {"value", "key"}, .raw = true}};
  }
  [[nodiscard]] Address address() const override { return {"list"}; }
  [[nodiscard]] std::unique_ptr<Spout> make_task() override;
  void check() override {}
  [[nodiscard]] Position locate(std::string_view, const Position& current, std::string_view) override {
    return current;
  }

  std::vector<std::vector<Record>> splits;
  std::size_t records_per_call = 50;
  bool ends = true;
  // Called before each `next`, and with each commit, on the task's thread.
  std::function<void(SpoutContext&)> before_next = [](SpoutContext&) {};
  std::function<void(const Positions&)> on_committed = [](const Positions&) {};
};

// Passes each tuple on, after calling `inspect` with it.
class Relay final : public Operator {
 public:
  using Inspect = std::function<void(const Tuple&, BoltContext&)>;
  explicit Relay(Inspect inspect = [](const Tuple&, BoltContext&) {}) : inspect_(std::move(inspect)) {}

  [[nodiscard]] std::vector<Stream> streams(std::span<const Stream* const> inputs,
                                            const Reads&) const override {
    return {*inputs[0]};
  }
  [[nodiscard]] std::unique_ptr<BlockBolt> make_task(BoltContext& context) override;

 private:
  Inspect inspect_;
};

class Rig {
 public:
  using Options = std::map<std::string, std::string>;

  Rig();

  // A file sink into the named directory. An option with `=` in it is a map, except for `partition`.
  [[nodiscard]] std::shared_ptr<Operator> sink(const std::string& directory,
                                               const Options& options = {}) const;
  // Runs `topology` to its end.
  Progress run(RunOptions options = {}) const;
  // The lines of each visible file, by its name in the directory.
  [[nodiscard]] std::map<std::string, std::vector<std::string>> files(const std::string& directory) const;
  // Sorted.
  [[nodiscard]] std::vector<std::string> lines(const std::string& directory) const;

  Scratch scratch{false};
  Registry registry;
  Topology topology;
};

// "PREFIX0", "PREFIX1" and so on, with a few different keys.
[[nodiscard]] std::vector<Record> numbered(const std::string& prefix, std::size_t count);
// Sorted.
[[nodiscard]] std::vector<std::string> values_of(const ListSource& source, std::size_t copies = 1);

}  // namespace outfall::fixtures
