#include "engine/plan.h"

#include <algorithm>
#include <set>

#include "base/fail.h"
#include "base/text.h"
#include "engine/journal/journal_bolt.h"
#include "engine/shuffle/exchange.h"
#include "engine/shuffle/need.h"

namespace outfall {
namespace {

using Node = Plan::Node;

constexpr int most_tasks = 10'000;
// Workers must agree on it, so it cannot follow from the machine.
constexpr int usual_shuffled_tasks = 8;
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

// A spout's parser has the spout's name, and comes after it.
const Node* find_node(const std::deque<Node>& nodes, const std::string& name) {
  const auto found = std::find_if(nodes.rbegin(), nodes.rend(),
                                  [&](const Node& node) { return node.info.component == name; });
  return found == nodes.rend() ? nullptr : &*found;
}

// Adds what the bolts after a component read of it. `seen` ends the walk in a cycle, which is refused later.
void add_wanted(const Topology& topology, const std::string& name, std::set<std::string>& seen,
                Reads& wanted) {
  if (!seen.insert(name).second) return;
  for (const BoltSpec& bolt : topology.bolts) {
    for (const Input& input : bolt.inputs) {
      if (input.from != name) continue;
      Reads reads = bolt.op->reads();
      wanted.fields.merge(reads.fields);
      wanted.fields.insert(input.fields.begin(), input.fields.end());
      wanted.all = wanted.all || reads.all || input.grouping == Grouping::custom;
      if (!wanted.rows) wanted.rows = reads.rows;
      if (reads.passes_on) add_wanted(topology, bolt.name, seen, wanted);
    }
  }
}

Reads wanted_of(const Topology& topology, const std::string& name, bool raw = false) {
  Reads wanted;
  std::set<std::string> seen;
  add_wanted(topology, name, seen, wanted);
  // The whole of a raw record is its value; of any other, all of its fields.
  if (wanted.fields.erase(std::string(whole_record_field)) > 0) {
    raw ? void(wanted.fields.insert("value")) : void(wanted.all = true);
  }
  return wanted;
}

Setting merge_config(const Setting& own, const Topology& topology) {
  Setting merged{.kind = Setting::Kind::map, .where = "config", .items = own.items};
  for (const Setting& entry : topology.config.entries()) {
    if (!own[entry.key]) merged.items.push_back(entry);
  }
  if (!merged["topology.name"]) merged.items.push_back(Setting::of_text("topology.name", topology.name));
  return merged;
}

void set_streams(Node& node, std::vector<Stream> streams) {
  std::set<std::string> names;
  for (Stream& stream : streams) {
    stream.component = node.info.component;
    if (stream.name.starts_with("__")) fail(Error::Kind::usage, "a stream's name cannot start with __");
    if (!names.insert(stream.name).second)
      fail(Error::Kind::usage, "it declares stream '{}' twice", stream.name);
    if (std::set(stream.fields.begin(), stream.fields.end()).size() < stream.fields.size()) {
      fail(Error::Kind::usage, "stream '{}' has two fields of one name", stream.name);
    }
  }
  node.streams = std::move(streams);
}

void add_spout(const Topology& topology, const SpoutSpec& spout, std::deque<Node>& nodes) try {
  const int count = spout.parallelism.value_or(spout.parser ? spout.source->default_parsing_parallelism()
                                                            : spout.source->default_parallelism());
  const bool raw = !spout.parser && std::ranges::all_of(spout.source->streams(), &Stream::raw);
  Node& node = nodes.emplace_back(
      Node{.info = {.component = spout.name, .count = count, .max_pending = spout.max_pending},
           .source = spout.source,
           .wanted = wanted_of(topology, spout.name, raw),
           .config = merge_config(spout.config, topology)});
  set_streams(node, spout.source->streams_for(node.wanted));
  if (!spout.parser) return;

  if (node.streams.size() != 1) fail(Error::Kind::usage, "`parse` needs a spout with exactly one stream");
  Node& parser =
      nodes.emplace_back(Node{.info = node.info, .op = spout.parser, .wanted = node.wanted, .parses = true});
  parser.inputs.push_back({.from = &node, .stream = 0, .chained = true});
  const Stream* input = node.streams.data();
  set_streams(parser, spout.parser->streams({&input, 1}, parser.wanted));
  // Fields such as `topic` are passed on beside the parsed ones.
  node.wanted.all = false;
  Reads parsed = spout.parser->reads();
  node.wanted.fields.merge(parsed.fields);
  node.wanted.rows = parsed.rows;
} catch (const Error& error) {
  fail(error.kind(), "spout '{}': {}", spout.name, error.what());
}

Plan::Edge make_edge(const Input& input, const Node& from) {
  std::vector<std::string> names;
  names.reserve(from.streams.size());
  for (const Stream& stream : from.streams) names.push_back(stream.name);
  if (names.empty() || (from.op && from.op->target() != nullptr))
    fail(Error::Kind::usage, "'{}' emits nothing, so it cannot be an input", input.from);
  Plan::Edge edge{&from, static_cast<std::size_t>(std::ranges::find(names, input.stream) - names.begin()),
                  input};
  if (edge.stream == names.size()) {
    fail(Error::Kind::usage, "'{}' has no stream '{}'; {}", input.from, input.stream,
         suggest(input.stream, names));
  }
  if (input.fields.empty() ==
      (input.grouping == Grouping::fields || input.grouping == Grouping::partial_key)) {
    fail(Error::Kind::usage, "`fields` goes with a fields or partial_key grouping, and with no other");
  }
  if (from.streams[edge.stream].direct != (input.grouping == Grouping::direct)) {
    fail(Error::Kind::usage, "a direct grouping and a direct stream go together; see stream '{}' of '{}'",
         input.stream, input.from);
  }
  for (const std::string& field : input.fields)
    edge.fields.push_back(from.streams[edge.stream].index_of(field));
  return edge;
}

Node make_bolt(const Topology& topology, const BoltSpec& bolt, const std::deque<Node>& nodes) try {
  if (bolt.inputs.empty()) fail(Error::Kind::usage, "it has no input");
  Node node{.info = {.component = bolt.name, .tick = bolt.tick},
            .op = bolt.op,
            .wanted = wanted_of(topology, bolt.name),
            .config = merge_config(bolt.config, topology),
            .shuffled = is_shuffled(topology, bolt)};
  if (const Reads reads = bolt.op->reads();
      node.shuffled && (reads.rows || (reads.passes_on && node.wanted.rows))) {
    if (!bolt.op->is_one_to_one())
      fail(Error::Kind::usage, "the headers of files do not go through the shuffle; parse them before it");
    node.shuffled = false;  // Any worker does the same with a tuple.
  }
  std::vector<const Stream*> inputs;
  for (const Input& input : bolt.inputs) {
    Plan::Edge edge = make_edge(input, *find_node(nodes, input.from));
    if (input.grouping == Grouping::local_or_shuffle) edge.input.grouping = Grouping::shuffle;
    edge.by_tuple = bolt.op->destination() == nullptr;
    const Stream* stream = &edge.from->streams[edge.stream];
    if (std::ranges::count(inputs, stream) > 0) fail(Error::Kind::usage, "it reads '{}' twice", input.from);
    inputs.push_back(stream);
    node.inputs.push_back(edge);
  }
  set_streams(node, bolt.op->streams(inputs, node.wanted));
  Plan::Edge& first = node.inputs.front();
  const int senders = first.from->info.count;
  const int usual = !node.shuffled                             ? senders
                    : first.input.grouping == Grouping::global ? 1
                                                               : usual_shuffled_tasks;
  node.info.count = bolt.parallelism.value_or(bolt.op->default_parallelism().value_or(usual));
  // More tasks would only mix up the order, on the way to the one transaction.
  if (bolt.op->target() != nullptr) node.info.count = 1;
  first.chained = node.inputs.size() == 1 && node.info.count == senders &&
                  (first.input.grouping == Grouping::shuffle || senders == 1);
  return node;
} catch (const Error& error) {
  fail(error.kind(), "bolt '{}': {}", bolt.name, error.what());
}

// Puts the bolt's combiner, if it has one, on each edge that tuples would have to cross one by one.
void add_combiners(Node& bolt, std::deque<Node>& nodes) {
  const std::shared_ptr<Operator> combiner = bolt.op->combiner();
  if (!combiner) return;
  const Reads reads = bolt.op->reads();
  for (Plan::Edge& edge : bolt.inputs) {
    const Input& input = edge.input;
    const auto is_kept = [&](const std::string& field) { return reads.fields.contains(field); };
    if ((edge.chained && !bolt.shuffled) || input.grouping == Grouping::direct ||
        input.grouping == Grouping::custom || !std::ranges::all_of(input.fields, is_kept)) {
      continue;
    }
    const Stream* sent = &edge.from->streams[edge.stream];
    Node& node =
        nodes.emplace_back(Node{.info = {.component = bolt.info.component, .count = edge.from->info.count},
                                .streams = combiner->streams({&sent, 1}, reads),
                                .op = combiner,
                                .inputs = {{.from = edge.from, .stream = edge.stream, .chained = true}},
                                .combines = true});
    edge.from = &node;
    edge.stream = 0;
    for (std::size_t i = 0; i < edge.fields.size(); ++i)
      edge.fields[i] = node.streams.front().index_of(input.fields[i]);
  }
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
    Node bolt = make_bolt(topology, **ready, nodes);
    add_combiners(bolt, nodes);
    nodes.push_back(std::move(bolt));
    waiting.erase(ready);
  }
}

std::vector<ComponentInfo> describe(const std::deque<Node>& nodes) {
  std::vector<ComponentInfo> components;
  for (const Node& node : nodes) {
    if (node.combines) continue;
    if (!components.empty() && components.back().name == node.info.component) {
      components.back().streams = node.streams;
      continue;
    }
    components.push_back({node.info.component, node.info.count, node.streams});
    for (const Plan::Edge& edge : node.inputs) components.back().inputs.push_back(edge.input);
  }
  return components;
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

bool commits_end_files(const Topology& topology) {
  return std::ranges::any_of(topology.bolts,
                             [](const BoltSpec& bolt) { return bolt.op->commits_end_files(); });
}

// A journal has its sink's name, and comes after it.
void add_journals(const Topology& topology, const Journal::Host& host, std::deque<Node>& nodes) {
  for (const BoltSpec& bolt : topology.bolts) {
    if (bolt.op->target() == nullptr) continue;
    const Node* sink = find_node(nodes, bolt.name);
    Node& journal =
        nodes.emplace_back(Node{.info = sink->info,
                                .op = std::make_shared<JournalBolt>(host, bolt.name, bolt.op->target(),
                                                                    !commits_end_files(topology))});
    for (std::size_t stream = 0; stream < sink->streams.size(); ++stream)
      journal.inputs.push_back({.from = sink, .stream = stream, .chained = true});
  }
}

// A shuffle counts as one more.
std::size_t memory_of_spout(const Topology& topology, const std::deque<Node>& nodes) {
  return topology.memory / 4 /
         (topology.spouts.size() + (std::ranges::any_of(nodes, &Node::shuffled) ? 1 : 0));
}

// A quarter for the spouts, half for the bolts, an eighth for the queues, and the rest for the dead letters
// and the program itself.
std::size_t memory_of(const Node& node, const Topology& topology, const std::deque<Node>& nodes) {
  if (node.source) return memory_of_spout(topology, nodes);
  // A sink that writes in transactions holds only a block at a time.
  const auto weight = [](Operator& op) -> std::size_t { return op.target() != nullptr ? 1 : 16; };
  std::size_t total = 0;
  for (const BoltSpec& bolt : topology.bolts) total += weight(*bolt.op);
  const std::size_t share = topology.memory / 2 / total * weight(*node.op);
  const auto combiners = std::ranges::count_if(nodes, [&](const Node& other) {
    return other.combines && other.info.component == node.info.component;
  });
  if (combiners == 0) return share;
  return node.combines ? share / 4 / combiners : share / 4 * 3;
}

Duration choose_commit_every(const Topology& topology) {
  if (topology.commit_every) return *topology.commit_every;
  std::optional<Duration> shortest;
  for (const BoltSpec& bolt : topology.bolts) {
    if (const auto wanted = bolt.op->commit_interval())
      shortest = std::min(*wanted, shortest.value_or(*wanted));
    // These see nothing before a commit, so they do not wait for a file that can stay open.
    if ((bolt.op->target() != nullptr || is_shuffled(topology, bolt)) && !commits_end_files(topology))
      shortest = std::min(commit_every_without_files, shortest.value_or(commit_every_without_files));
  }
  return shortest.value_or(commit_every_without_files);
}

}  // namespace

const Stream& rejected_stream() {
  static const Stream stream{.name = dead_letters_name, .fields = {"value"}, .raw = true};
  return stream;
}

Plan::Plan(const Topology& topology, const Journal::Host& host, const Variation& variation)
    : commit_every(choose_commit_every(topology)), purpose(variation.purpose) {
  const std::vector<std::string> names = check_names(topology);
  for (const SpoutSpec& spout : topology.spouts) add_spout(topology, spout, nodes);
  add_bolts(topology, names, nodes);
  refuse_unread_spouts(topology);
  components = describe(nodes);

  queue_memory = topology.memory / 8;
  for (Node& node : nodes) {
    if (node.info.count < 1 || node.info.count > most_tasks) {
      fail(Error::Kind::usage, "the parallelism of '{}' must be from 1 to {}", node.info.component,
           most_tasks);
    }
    node.info.memory = memory_of(node, topology, nodes) / node.info.count;
    node.info.commit_every = commit_every;
    node.info.retries = topology.retries;
    node.info.message_timeout = topology.message_timeout;
    if (node.source) node.source->prepare(node.info, node.wanted);
    // Long enough for a tuple to use up its tries, and then for the batch to be finished.
    if (node.op && node.op->follows_batches())
      batch_timeout = (topology.retries + 2) * topology.message_timeout;
  }
  add_journals(topology, host, nodes);
  lineage = trace_lineage(*this);
  if (purpose == Purpose::landing) add_shuffle(topology, memory_of_spout(topology, nodes), *this);
  if (topology.dead_letters) {
    const TaskInfo info{
        .component = dead_letters_name, .memory = topology.memory / 32, .commit_every = commit_every};
    dead_letters = &nodes.emplace_back(Node{.info = info, .op = topology.dead_letters});
  }
  if (variation.amend) variation.amend(*this);
}

}  // namespace outfall
