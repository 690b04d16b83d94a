#pragma once

#include <deque>
#include <set>
#include <vector>

#include "outfall/topology.h"

namespace outfall {

// A topology that has been checked, with its defaults and its share of memory worked out.
struct Plan {
  struct Node;

  struct Edge {
    const Node* from;
    std::size_t stream;
    Grouping grouping;
    std::vector<std::size_t> fields;
    // Each sender has one receiver to itself, and runs it on its own thread.
    bool chained = false;
  };

  struct Node {
    TaskInfo info;
    std::vector<Stream> streams;
    std::shared_ptr<Source> source;  // Either this,
    std::shared_ptr<Operator> op;    // or this.
    std::vector<Edge> inputs;
    std::set<std::string, std::less<>> fields_read;  // Of its streams, by the bolts after it.
  };

  // A bad graph is a usage Error.
  explicit Plan(const Topology& topology);
  Plan(const Plan&) = delete;

  std::deque<Node> nodes;  // Each after all that it reads from.
  const Node* dead_letters = nullptr;
  Duration commit_every{};
  std::size_t queue_memory = 0;
};

// The stream that carries rejected records to the dead letters.
[[nodiscard]] const Stream& rejected_stream();

}  // namespace outfall
