#include "engine/plan.h"

#include <algorithm>
#include <set>

#include "base/fail.h"
#include "base/text.h"
#include "outfall/sink.h"

namespace outfall {
namespace {

using Node = Plan::Node;

constexpr int most_tasks = 10'000;
constexpr Duration commit_every_without_files = std::chrono::seconds(5);
constexpr const char* dead_letters_name = "__rejected";

std::vector<std::string> check_names(const Topology& topology) {
  std::vector<std::string> names;
  names.reserve(topology.spouts.size() + topology.bolts.size());
  for (const SpoutSpec& spout : topology.spouts) names.push_back(spout.name);
  for (const BoltSpec& bolt : topology.bolts) names.push_back(bolt.name);
  std::set<std::string> seen;
  for (const std::string& name : names) {
    if (name.empty() || name.starts_with("__"))
      fail(Error::Kind::usage, "'{}' cannot name a component", name);
    if (!seen.insert(name).second) fail(Error::Kind::usage, "two components are named '{}'", name);
  }
  if (topology.spouts.empty()) fail(Error::Kind::usage, "the topology has no spout");
  return names;
}

const Node* find_node(const std::deque<Node>& nodes, const std::string& name) {
  const auto found =
      std::ranges::find_if(nodes, [&](const Node& node) { return node.info.component == name; });
  return found == nodes.end() ? nullptr : &*found;
}

Plan::Edge make_edge(const Input& input, const Node& from) {
  std::vector<std::string> names;
  names.reserve(from.streams.size());
  for (const Stream& stream : from.streams) names.push_back(stream.name);
  if (names.empty()) fail(Error::Kind::usage, "'{}' emits nothing, so it cannot be an input", input.from);
  Plan::Edge edge{&from, static_cast<std::size_t>(std::ranges::find(names, input.stream) - names.begin()),
                  input.grouping};
  if (edge.stream == names.size()) {
    fail(Error::Kind::usage, "'{}' has no stream '{}'; {}", input.from, input.stream,
         suggest(input.stream, names));
  }
  if (input.fields.empty() == (input.grouping == Grouping::fields)) {
    fail(Error::Kind::usage, "`fields` and `grouping: fields` go together");
  }
  for (const std::string& field : input.fields)
    edge.fields.push_back(from.streams[edge.stream].index_of(field));
  return edge;
}

Node make_bolt(const BoltSpec& bolt, const std::deque<Node>& nodes) try {
  if (bolt.inputs.empty()) fail(Error::Kind::usage, "it has no input");
  Node node{.info = {.component = bolt.name}, .op = bolt.op};
  std::vector<const Stream*> inputs;
  for (const Input& input : bolt.inputs) {
    const Plan::Edge edge = make_edge(input, *find_node(nodes, input.from));
    const Stream* stream = &edge.from->streams[edge.stream];
    if (std::ranges::count(inputs, stream) > 0) fail(Error::Kind::usage, "it reads '{}' twice", input.from);
    inputs.push_back(stream);
    node.inputs.push_back(edge);
  }
  node.streams = bolt.op->streams(inputs);
  Plan::Edge& first = node.inputs.front();
  const int senders = first.from->info.count;
  node.info.count = bolt.parallelism.value_or(bolt.op->default_parallelism().value_or(senders));
  first.chained = node.inputs.size() == 1 && node.info.count == senders &&
                  (first.grouping == Grouping::shuffle || senders == 1);
  return node;
} catch (const Error& error) {
  fail(error.kind(), "bolt '{}': {}", bolt.name, error.what());
}

void add_bolts(const Topology& topology, const std::vector<std::string>& names, std::deque<Node>& nodes) {
  std::vector<const BoltSpec*> waiting;
  for (const BoltSpec& bolt : topology.bolts) {
    waiting.push_back(&bolt);
    for (const Input& input : bolt.inputs) {
      if (std::ranges::count(names, input.from) > 0) continue;
      fail(Error::Kind::usage, "bolt '{}': unknown input '{}'; {}", bolt.name, input.from,
           suggest(input.from, names));
    }
  }
  while (!waiting.empty()) {
    const auto ready = std::ranges::find_if(waiting, [&](const BoltSpec* bolt) {
      return std::ranges::all_of(bolt->inputs,
                                 [&](const Input& in) { return find_node(nodes, in.from) != nullptr; });
    });
    if (ready == waiting.end())
      fail(Error::Kind::usage, "bolt '{}' is in or after a cycle", waiting.front()->name);
    nodes.push_back(make_bolt(**ready, nodes));
    waiting.erase(ready);
  }
}

void note_fields_read(std::deque<Node>& nodes) {
  for (Node& sender : nodes) {
    for (const Node& reader : nodes) {
      for (const Plan::Edge& edge : reader.inputs) {
        if (edge.from != &sender) continue;
        const std::vector<std::string>& all = sender.streams[edge.stream].fields;
        for (const std::string& field : reader.op->fields_read().value_or(all))
          sender.fields_read.insert(field);
        for (const std::size_t field : edge.fields) sender.fields_read.insert(all[field]);
      }
    }
  }
}

// Its records would be committed as done without having landed anywhere.
void refuse_unread_spouts(const Topology& topology) {
  std::set<std::string> read;
  for (const BoltSpec& bolt : topology.bolts) {
    for (const Input& input : bolt.inputs) read.insert(input.from);
  }
  for (const SpoutSpec& spout : topology.spouts) {
    if (!read.contains(spout.name)) fail(Error::Kind::usage, "no bolt reads spout '{}'", spout.name);
  }
}

Duration choose_commit_every(const Topology& topology) {
  if (topology.commit_every) return *topology.commit_every;
  std::optional<Duration> shortest;
  for (const BoltSpec& bolt : topology.bolts) {
    if (const auto wanted = bolt.op->commit_interval())
      shortest = std::min(*wanted, shortest.value_or(*wanted));
  }
  return shortest.value_or(commit_every_without_files);
}

}  // namespace

const Stream& rejected_stream() {
  static const Stream stream{dead_letters_name, {"value"}};
  return stream;
}

Plan::Plan(const Topology& topology) : commit_every(choose_commit_every(topology)) {
  const std::vector<std::string> names = check_names(topology);
  for (const SpoutSpec& spout : topology.spouts) {
    const int count = spout.parallelism.value_or(spout.source->default_parallelism());
    nodes.push_back({{.component = spout.name, .count = count}, spout.source->streams(), spout.source});
  }
  add_bolts(topology, names, nodes);
  refuse_unread_spouts(topology);
  note_fields_read(nodes);

  // A quarter for the spouts, half for the bolts, an eighth for the queues, and the rest for the dead
  // letters and the program itself.
  queue_memory = topology.memory / 8;
  for (Node& node : nodes) {
    if (node.info.count < 1 || node.info.count > most_tasks) {
      fail(Error::Kind::usage, "the parallelism of '{}' must be from 1 to {}", node.info.component,
           most_tasks);
    }
    const std::size_t share = node.source ? topology.memory / 4 / topology.spouts.size()
                                          : topology.memory / 2 / topology.bolts.size();
    node.info.memory = share / node.info.count;
    node.info.commit_every = commit_every;
  }
  if (topology.dead_letters) {
    const TaskInfo info{
        .component = dead_letters_name, .memory = topology.memory / 32, .commit_every = commit_every};
    dead_letters = &nodes.emplace_back(Node{.info = info, .op = topology.dead_letters});
  }
}

}  // namespace outfall
