#pragma once

#include <deque>
#include <vector>

#include "engine/journal/journal.h"
#include "engine/lineage.h"
#include "engine/variation.h"
#include "outfall/topology.h"

namespace outfall {

class Exchange;

// A topology that has been checked, with its defaults and its share of memory worked out.
struct Plan {
  struct Node;

  struct Edge {
    const Node* from;
    std::size_t stream;
    Input input;
    std::vector<std::size_t> fields;
    // A shuffle deals out tuples and not whole blocks, so that a few slow ones keep every task busy.
    bool by_tuple = false;
    // Each sender has one receiver to itself, and runs it on its own thread.
    bool chained = false;
    bool muted = false;  // Only boundaries cross it.
  };

  struct Node {
    TaskInfo info;
    std::vector<Stream> streams;
    std::shared_ptr<Source> source;  // Either this,
    std::shared_ptr<Operator> op;    // or this.
    std::vector<Edge> inputs;
    Reads wanted;  // Of its streams, by the bolts after it.
    Setting config;
    bool combines = false;         // It is the combiner of the bolt whose name it has, and comes before it.
    bool parses = false;           // It is the parser of the spout whose name it has.
    bool shuffled = false;         // Its input comes through the shuffle, and each task's to only one worker.
    const Node* packer = nullptr;  // Then this one has its inputs.
    // For one that feeds the shuffle: it has had all of its input once this many hops are empty.
    std::optional<std::size_t> rests_after_hops;
  };

  // A bad graph is a usage Error.
  Plan(const Topology& topology, const Journal::Host& host, const Variation& variation = {});
  Plan(const Plan&) = delete;

  std::deque<Node> nodes;  // Each after all that it reads from.
  const Node* dead_letters = nullptr;
  std::vector<ComponentInfo> components;
  std::optional<Duration> batch_timeout;  // Set if a bolt follows batches.
  Duration commit_every{};
  std::size_t queue_memory = 0;
  Lineage lineage;
  Purpose purpose = Purpose::landing;
  std::shared_ptr<Exchange> exchange;  // Null unless a bolt is behind a shuffle.
  std::size_t sending_memory = 0;
};

// The stream that carries rejected records to the dead letters.
[[nodiscard]] const Stream& rejected_stream();

}  // namespace outfall
