#include "cli/state.h"

#include "base/fail.h"
#include "base/text.h"
#include "config/topology_file.h"
#include "engine/engine.h"
#include "engine/plan.h"
#include "engine/shuffle/exchange.h"
#include "outfall/components.h"

namespace outfall::cli {
namespace {

// The positions of a user's spout are plain numbers, so its code is not needed to show or move them.
class AnyOwnSpout final : public RichSpout {
  void next(SpoutCollector& /*out*/) override {}
};

Location find_ledger(const Location& directory) {
  if (is_ledger(directory)) return directory;
  const Location folder{directory.store, directory / ledgers_folder};
  std::vector<Location> ledgers;
  std::vector<std::string> urls;
  for (const FileInfo& entry : list_if_present(*folder.store, folder.path)) {
    const Location candidate{folder.store, folder / entry.name};
    if (!entry.directory || !is_ledger(candidate)) continue;
    ledgers.push_back(candidate);
    urls.push_back(candidate.url());
  }
  if (ledgers.empty()) {
    fail(Error::Kind::not_found,
         "{} holds no ledger: nothing has landed there, or its state is kept elsewhere", directory.url());
  }
  if (ledgers.size() > 1) {
    fail(Error::Kind::usage, "{} holds several ledgers; name one of: {}", directory.url(), join(urls, ", "));
  }
  return ledgers.front();
}

// The ledger lists each set of topics that a shuffle has had, and only the last is in use.
void add_shuffle_source(State& state, Shuffle* shuffle) {
  const std::vector<Endpoint>& recorded = state.status.state.sources;
  const auto last =
      std::ranges::find(recorded.rbegin(), recorded.rend(), shuffle_spout_name, &Endpoint::name);
  if (last == recorded.rend()) return;
  std::vector<Channel> channels;
  for (std::string& topic : split(last->address.options.at("topics"), ','))
    channels.push_back({std::move(topic)});
  state.sources.push_back(
      {last->name, last->address, shuffle != nullptr ? shuffle->make_source(channels, nullptr) : nullptr});
}

State of_topology(const Topology& topology, const Arguments& arguments) {
  const StoreOptions given = arguments.login();
  StoreOptions login = arguments[kerberos_option] ? given : state_login(topology);
  login.user = arguments[user_flag] ? given.user : topology.state_user;
  login.ca = arguments[tls_option] ? given.ca : state_login(topology).ca;
  State state{.location = open_store(topology.state, login), .login = login};
  require_ledger(state.location, topology);
  state.status = read_status(state.location);
  for (const SpoutSpec& spout : topology.spouts) {
    state.sources.push_back({spout.name, spout.source->address(), spout.source});
  }
  if (topology.shuffle) add_shuffle_source(state, topology.shuffle.get());
  for (const BoltSpec& bolt : topology.bolts) {
    if (const Destination* sink = bolt.op->destination()) state.sinks[bolt.name] = Whereabouts::of(*sink);
  }
  return state;
}

State of_directory(const Location& directory, const StoreOptions& login) {
  State state{.location = find_ledger(directory), .login = login};
  // As `land` names its sink.
  if (state.location.path != directory.path) state.sinks["lake"] = {{directory.url()}, login.user};
  state.status = read_status(state.location);
  for (const Endpoint& source : state.status.state.sources) {
    if (source.name != shuffle_spout_name) state.sources.push_back({source.name, source.address});
  }
  add_shuffle_source(state, nullptr);
  return state;
}

}  // namespace

std::shared_ptr<Source> NamedSource::open(const Registry& registry) const {
  if (source) return source;
  if (address.type == own_spout_type) return adapt([] { return std::make_unique<AnyOwnSpout>(); });
  return registry.make_source(Setting::of_text("type", address.type), Setting::of_address(address));
}

void require_ledger(const Location& state, const Topology& topology) {
  if (!is_ledger(state))
    fail(Error::Kind::not_found, "{} has not run yet: there is no ledger at {}", topology.name, state.url());
}

State read_state(const Arguments& arguments, Registry& registry) {
  const std::string& operand = arguments.operands[0];
  const std::vector<std::string> assignments = arguments.texts(set_flag);
  const Location place = open_store(operand, arguments.login());
  const auto info = place.store->stat(place.path);
  if (!info) fail(Error::Kind::not_found, "{}: no such file or directory", place.url());
  if (info->directory && !assignments.empty()) {
    fail(Error::Kind::usage, "--set: is for a topology file, and {} is a directory", operand);
  }
  State state = info->directory ? of_directory(place, arguments.login())
                                : of_topology(read_topology(operand, assignments, registry), arguments);
  state.sinks[rejected_stream().name] = {{rejected_url(state.location.url())}, state.login.user};
  state.status.state.positions.erase("");
  return state;
}

}  // namespace outfall::cli
