#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "outfall/bolt.h"
#include "outfall/spout.h"

namespace outfall {

// Which task of a bolt gets a tuple.
enum class Grouping {
  shuffle,  // Any.
  fields,   // The same task for the same values.
  global,   // The first.
  all,      // Every one.
};

struct Input {
  std::string from;
  std::string stream = "default";
  Grouping grouping = Grouping::shuffle;
  std::vector<std::string> fields;
};

struct SpoutSpec {
  std::string name;  // The ledger keeps its positions under this name.
  std::shared_ptr<Source> source;
  std::optional<int> parallelism;
};

struct BoltSpec {
  std::string name;
  std::shared_ptr<Operator> op;
  std::vector<Input> inputs;
  std::optional<int> parallelism;
};

// A graph of spouts and bolts, without cycles, and the ledger that makes it exactly once.
struct Topology {
  std::string name;
  std::string state;       // The ledger's URL.
  std::string state_user;  // Who to be there; empty for the store's default.
  std::optional<Duration> commit_every;
  std::size_t memory = std::size_t{256} << 20;
  // A batch with more rejects than this stops the run, uncommitted.
  struct {
    std::uint64_t count = 1000;
    double share = 0.1;  // Of the batch's records; both limits must be passed.
  } max_rejects;

  std::vector<SpoutSpec> spouts;
  std::vector<BoltSpec> bolts;
  // The sink that gets each rejected record, as a JSON object in a field named `value`.
  std::shared_ptr<Operator> dead_letters;
};

}  // namespace outfall
