#pragma once

#include <deque>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "outfall/components.h"
#include "outfall/topology.h"

namespace outfall {

// Options by the names that a topology file uses, each written as its flag of `outfall land` would be:
// {{"url", "./lake"}, {"rotate", "size=128MB,every=10m"}, {"on_rotate", "[log, {move: /done}]"}}.
using OptionTexts = std::map<std::string, std::string>;

// A component that has been added to a builder. Each call returns it, so that calls can be chained.
class Declarer {
 public:
  Declarer& parallelism(int tasks) { return set("parallelism", std::to_string(tasks)); }
  // Any option, such as `tick`, `max_pending` or `parse`.
  Declarer& set(const std::string& option, std::string text);
  // Reaches the component as `context.config()[key]`.
  Declarer& config(const std::string& key, std::string text);

  // For bolts: each adds an input.
  Declarer& shuffle(std::string from, std::string stream = "default");
  Declarer& local_or_shuffle(std::string from, std::string stream = "default");
  Declarer& global(std::string from, std::string stream = "default");
  Declarer& all(std::string from, std::string stream = "default");
  Declarer& direct(std::string from, std::string stream = "default");
  Declarer& fields(std::string from, std::vector<std::string> fields, std::string stream = "default");
  Declarer& partial_key(std::string from, std::vector<std::string> fields, std::string stream = "default");
  Declarer& custom(std::string from, CustomGrouping choose, std::string stream = "default");

 private:
  friend class TopologyBuilder;
  Declarer(std::string name, std::string type, OptionTexts options)
      : name_(std::move(name)), options_(std::move(options)) {
    set("type", std::move(type));
  }
  Declarer& input(Input input);

  std::string name_;
  OptionTexts options_;
  OptionTexts config_;
  std::vector<Input> inputs_;
};

// A topology in code. It is checked as a topology file is, when it is built or run.
class TopologyBuilder {
 public:
  explicit TopologyBuilder(std::string name = "topology");

  // A built-in component, such as "kafka" or "files".
  Declarer& spout(std::string name, std::string type, OptionTexts options = {});
  Declarer& bolt(std::string name, std::string type, OptionTexts options = {});

  // Your own, made from a copy of `arguments` for each task. T is a RichSpout or a Source.
  template <class T, class... Arguments>
  Declarer& spout(const std::string& name, Arguments... arguments) {
    return spout(name, registry.spouts.emplace_back(component_type<T>(own_type(), arguments...)).name);
  }
  // T is a BasicBolt, a RichBolt, a BatchBolt or, to take whole blocks, an Operator.
  template <class T, class... Arguments>
  Declarer& bolt(const std::string& name, Arguments... arguments) {
    return bolt(name, registry.bolts.emplace_back(component_type<T>(own_type(), arguments...)).name);
  }

  // A top-level option, such as `state`, `commit_every` or `retries`.
  TopologyBuilder& set(const std::string& option, std::string text);
  // Reaches every component as `context.config()[key]`.
  TopologyBuilder& config(const std::string& key, std::string text);
  // Whether it has a place for its ledger: `state`, or a `files` bolt.
  [[nodiscard]] bool has_state() const;

  // The result needs this builder's registry for as long as it is used.
  [[nodiscard]] Topology build() const;

  // The built-in parts. Add your own policies and codecs here, and name them in a sink's options.
  Registry registry;

 private:
  [[nodiscard]] std::string own_type() const;

  OptionTexts options_;
  OptionTexts config_;
  std::deque<Declarer> spouts_;
  std::deque<Declarer> bolts_;
};

}  // namespace outfall
