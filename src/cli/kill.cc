#include <algorithm>
#include <thread>

#include "base/fail.h"
#include "base/text.h"
#include "base/times.h"
#include "cli/nimbus_flags.h"
#include "cli/output.h"
#include "outfall/log.h"

namespace outfall::cli {
namespace {

const Option kill_wait_flag{.name = "wait",
                            .help = "The most time that workers get to commit; by default 1m"};

const storm::Listed& find_topology(const storm::Cluster& cluster, const std::string& name) {
  if (const storm::Listed* found = cluster.find(name)) return *found;
  std::vector<std::string> names(cluster.topologies.size());
  std::ranges::transform(cluster.topologies, names.begin(), &storm::Listed::name);
  fail(Error::Kind::failed, "the cluster has no topology named '{}'{}", name,
       names.empty() ? "" : "; " + suggest(name, names));
}

// Tells which workers have stopped since it was made.
class StopWatcher {
 public:
  StopWatcher(storm::Nimbus& nimbus, const storm::Listed& topology) : nimbus_(nimbus), topology_(topology) {
    if (topology.status != "active") return;
    for (const storm::Component& worker : nimbus.components(topology))
      earlier_[worker.name] = worker.stopped_ms;
  }

  bool have_all_stopped() {
    const std::vector<storm::Component> workers = nimbus_.components(topology_);
    return !workers.empty() && std::ranges::all_of(workers, [&](const storm::Component& worker) {
      return worker.place.empty() || worker.stopped_ms > earlier_[worker.name];
    });
  }

 private:
  storm::Nimbus& nimbus_;
  const storm::Listed& topology_;
  std::map<std::string, std::int64_t> earlier_;
};

Exit kill_topology(const Arguments& arguments, Registry& /*registry*/) {
  using namespace std::chrono_literals;
  const Setting given = arguments[kill_wait_flag];
  const auto wait = std::chrono::ceil<std::chrono::seconds>(given ? given.duration() : 1min);
  if (wait > 24h) given.refuse("must be at most 24h");
  storm::Nimbus nimbus = connect_to_nimbus(arguments);
  const storm::Listed topology = find_topology(nimbus.cluster(), arguments.operands[0]);

  StopWatcher watcher(nimbus, topology);
  nimbus.kill(topology, wait);
  const auto deadline = Clock::now() + wait + 2min;
  bool stopped = false;
  while (std::ranges::count(nimbus.cluster().topologies, topology.id, &storm::Listed::id) > 0) {
    if (Clock::now() > deadline)
      fail(Error::Kind::failed, "Nimbus has not removed {}; see its log", topology.name);
    if (!stopped && watcher.have_all_stopped()) {
      stopped = true;
      nimbus.kill(topology, 0s);
    }
    std::this_thread::sleep_for(500ms);
  }
  if (!stopped) {
    log::warn(
        fmt::format("not every worker said within {} that it had committed; the next run lands what is left",
                    show_duration(wait)));
  }
  tell(fmt::format("Killed {}", arguments.operands[0]));
  return Exit::done;
}

}  // namespace

Command kill_command() {
  return {.name = "kill",
          .summary = "End a topology on a Storm cluster, once its workers have committed",
          .operands = {"NAME"},
          .details = "Returns when Storm has removed the topology, so that its name is free again.",
          .flags = {{"Options", {kill_wait_flag}}, nimbus_flags()},
          .examples = {"outfall kill access-logs --storm nimbus:6627"},
          .run = kill_topology};
}

}  // namespace outfall::cli
