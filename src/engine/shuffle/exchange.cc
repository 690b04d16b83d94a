#include "engine/shuffle/exchange.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/checksum.h"
#include "base/text.h"
#include "engine/shuffle/packer.h"
#include "engine/shuffle/receiver.h"

namespace outfall {
namespace {

// The number of hops that must be empty before a node has had all of its input.
std::size_t hops_before(const Plan::Node& node, std::map<const Plan::Node*, std::size_t>& known) {
  if (const auto found = known.find(&node); found != known.end()) return found->second;
  std::size_t most = 0;
  for (const Plan::Edge& edge : node.inputs) most = std::max(most, hops_before(*edge.from, known));
  return known[&node] = most;
}

void mark_feeders(const Exchange& exchange, std::deque<Plan::Node>& nodes) {
  std::map<const Plan::Node*, std::size_t> known;
  std::set<const Plan::Node*> feeders;
  for (std::size_t hop = 0; hop < exchange.hops.size(); ++hop) known[exchange.hops[hop].bolt] = hop + 1;
  // NOLINTNEXTLINE(modernize-loop-convert): older Clangs cannot compile libstdc++'s std::views::reverse.
  for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
    const bool packs = std::ranges::count(exchange.hops, &*node, &Exchange::Hop::packer) > 0;
    if (!packs && !feeders.contains(&*node)) continue;
    if (!packs) node->rests_after_hops = hops_before(*node, known);
    for (const Plan::Edge& edge : node->inputs) feeders.insert(edge.from);
  }
}

}  // namespace

std::string Exchange::signature() const {
  std::string words;
  for (const Hop& hop : hops) {
    words += fmt::format("{} {}\n", hop.bolt->info.component, hop.bolt->info.count);
    for (const Plan::Edge& edge : hop.packer->inputs) {
      const Stream& stream = edge.from->streams[edge.stream];
      words += fmt::format("{} {} {} {} {}\n", edge.input.from, stream.name, join(stream.fields, ","),
                           static_cast<int>(edge.input.grouping), join(edge.input.fields, ","));
    }
  }
  return fmt::format("{:016x}", hash64(words));
}

std::vector<Channel> Exchange::channels_of(std::string_view ledger_key, std::int64_t generation) const {
  const std::uint64_t seed = hash64(std::string(ledger_key) + signature(), generation);
  std::vector<Channel> channels;
  channels.reserve(hops.size());
  for (const Hop& hop : hops) {
    const TaskInfo& bolt = hop.bolt->info;
    const std::string words =
        fmt::format("{}-{}-{:016x}", topology_, bolt.component, hash64(bolt.component, seed));
    channels.push_back({shuffle_->name_for(words), bolt.count});
  }
  return channels;
}

void Exchange::bind(std::string_view ledger_key, std::int64_t generation) {
  channels_ = channels_of(ledger_key, generation);
  view_ = shuffle_->make_source(channels_, nullptr);
  generation_ = generation;
}

Address Exchange::address() const { return generation_ == 0 ? Address() : view_->address(); }

std::unique_ptr<Spout> Exchange::make_task() { return std::make_unique<Receiver>(*this); }

std::map<std::string, Lag> Exchange::lag(const Positions& positions) {
  return generation_ == 0 ? std::map<std::string, Lag>() : view_->lag(positions);
}

Position Exchange::locate(std::string_view split, const Position& current, std::string_view where) {
  return generation_ == 0 ? current : view_->locate(split, current, where);
}

void add_shuffle(const Topology& topology, std::size_t memory, Plan& plan) {
  std::vector<Plan::Node*> bolts;
  std::size_t tasks = 0;
  for (Plan::Node& node : plan.nodes) {
    if (!node.shuffled) continue;
    bolts.push_back(&node);
    tasks += node.info.count;
  }
  if (bolts.empty()) return;

  plan.exchange = std::make_shared<Exchange>(topology.shuffle, topology.name);
  // Half for reading, a quarter for messages that are being filled, and a quarter for those on their way.
  plan.sending_memory = memory / 4;
  Plan::Node& spout = plan.nodes.emplace_front(Plan::Node{
      .info = {.component = shuffle_spout_name, .memory = memory / 2, .commit_every = plan.commit_every},
      .streams = std::vector<Stream>(bolts.size()),
      .source = plan.exchange});
  for (Plan::Node* bolt : bolts) {
    const std::size_t hop = plan.exchange->hops.size();
    Plan::Node& packer = plan.nodes.emplace_back(Plan::Node{
        .info = {.component = bolt->info.component, .count = bolt->info.count, .memory = memory / 4 / tasks},
        .op = std::make_shared<Packer>(hop),
        .inputs = std::exchange(bolt->inputs, {{.from = &spout, .stream = hop}})});
    bolt->packer = &packer;
    plan.exchange->hops.push_back({&packer, bolt});
  }
  mark_feeders(*plan.exchange, plan.nodes);
}

}  // namespace outfall
