#include "storm/nimbus.h"

#include <Nimbus.h>
#include <thrift/protocol/TBinaryProtocol.h>
#include <thrift/transport/TBufferTransports.h>

#include <algorithm>

#include "base/fail.h"
#include "base/host.h"
#include "base/text.h"
#include "outfall/log.h"
#include "storm/jar.h"
#include "storm/notices.h"

namespace outfall::storm {
namespace {

using apache::thrift::protocol::TBinaryProtocol;
using apache::thrift::transport::TMemoryBuffer;

// Holds a request until it is whole.
class Requests final : public TMemoryBuffer {
 public:
  Requests(Connection& connection, TMemoryBuffer& replies) : connection_(connection), replies_(replies) {}

  void flush() override {
    const std::string reply = connection_.exchange(getBufferAsString());
    resetBuffer();
    replies_.resetBuffer();
    replies_.write(reinterpret_cast<const std::uint8_t*>(reply.data()), reply.size());
  }

 private:
  Connection& connection_;
  TMemoryBuffer& replies_;
};

// Storm allows no dot.
std::string name_in_storm(std::string name) {
  std::ranges::replace(name, '.', '_');
  return name;
}

wire::Graph graph_of(int workers) {
  wire::Spout spout;
  spout.implementation.shell.command = "sh";
  spout.implementation.shell.script = start_script;
  spout.common.streams = {{ended_stream, {}}, {nudge_stream, {}}};
  spout.common.parallelism = 1;
  wire::Graph graph;
  for (int number = 1; number <= workers; ++number)
    graph.spouts[fmt::format("{}{}", worker_prefix, number)] = spout;
  return graph;
}

// Many can read this, so it holds nothing of the topology. No tuples flow, so the JVM's threads may sleep.
std::string conf_of(const Submission& submission, const std::string& zookeeper_secret) {
  return fmt::format(R"({{
    "topology.workers": {},
    "topology.ras.one.executor.per.worker": true,
    "topology.component.resources.offheap.memory.mb": {},
    "topology.acker.executors": 0,
    "topology.eventlogger.executors": 0,
    "topology.stats.sample.rate": 1.0,
    "topology.multilang.serializer": "org.apache.storm.multilang.JsonSerializer",
    "topology.disable.loadaware.messaging": true,
    "topology.backpressure.check.millis": 10000,
    "topology.bolt.wait.progressive.level2.count": 0,
    "topology.bolt.wait.progressive.level3.sleep.millis": 200,
    "storm.zookeeper.topology.auth.scheme": "digest",
    "storm.zookeeper.topology.auth.payload": "outfall:{}"}})",
                     submission.workers, submission.memory >> 20, zookeeper_secret);
}

void add_reports(const std::vector<wire::ErrorInfo>& newest_first, Component& component) {
  for (const wire::ErrorInfo& error : newest_first) {
    Component::Report report{std::int64_t{error.time} * 1000, cause_in(error.text)};
    if (report.cause == stopped_notice) {
      component.stopped_ms = std::max(component.stopped_ms, report.time_ms);
    } else if (std::ranges::count(component.errors, report.cause, &Component::Report::cause) == 0) {
      component.errors.push_back(std::move(report));
    }
  }
}

void add_executor(const wire::Executor& executor, Component& component) {
  component.place = fmt::format("{}:{}", executor.host, executor.port);
  const auto counts = executor.stats.emitted.find(":all-time");
  component.ended = counts != executor.stats.emitted.end() && counts->second.contains(ended_stream);
}

}  // namespace

const Listed* Cluster::find(const std::string& name) const {
  const auto found = std::ranges::find(topologies, name_in_storm(name), &Listed::name);
  return found == topologies.end() ? nullptr : &*found;
}

class Nimbus::Client {
 public:
  Client(const ServerUrl& address, const std::optional<KerberosOptions>& kerberos)
      : connection_(address, kerberos),
        stub_(std::make_shared<TBinaryProtocol>(replies_),
              std::make_shared<TBinaryProtocol>(std::make_shared<Requests>(connection_, *replies_))) {}

  // Turns Thrift's exceptions into ours.
  void call(const std::function<void(wire::NimbusClient& stub)>& calls) try {
    calls(stub_);
  } catch (const wire::Unauthorized& refusal) {
    fail(Error::Kind::failed, "{} refused this login the right: {}", peer(), refusal.message);
  } catch (const apache::thrift::TException& error) {
    fail(Error::Kind::failed, "the call to {} failed: {}; its log may say more", peer(), error.what());
  }

  wire::Cluster describe() {
    wire::Cluster cluster;
    call([&](auto& stub) { stub.getClusterInfo(cluster); });
    return cluster;
  }

  [[nodiscard]] const std::string& peer() const { return connection_.peer(); }

 private:
  Connection connection_;
  std::shared_ptr<TMemoryBuffer> replies_ = std::make_shared<TMemoryBuffer>();
  wire::NimbusClient stub_;
};

Nimbus::Nimbus(const std::vector<ServerUrl>& addresses, const std::optional<KerberosOptions>& kerberos) {
  std::vector<std::string> failures;
  for (ServerUrl address : addresses) {
    try {
      client_ = std::make_unique<Client>(address, kerberos);
      // One alone is left as it was named, since its own name may be of no use from here.
      const auto all = client_->describe().nimbuses;
      const auto leader = std::ranges::find(all, true, &wire::NimbusSummary::leader);
      if (all.size() > 1 && leader != all.end()) {
        address.host = leader->host;
        address.port = leader->port;
        client_ = std::make_unique<Client>(address, kerberos);
      }
      return;
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::unavailable) throw;
      failures.emplace_back(error.what());
    }
  }
  throw Error(Error::Kind::unavailable, join(failures, "; "));
}

Nimbus::~Nimbus() = default;

Cluster Nimbus::cluster() {
  const wire::Cluster described = client_->describe();
  Cluster cluster;
  for (const wire::Supervisor& supervisor : described.supervisors) {
    cluster.hosts.insert(supervisor.host);
    cluster.free_slots += supervisor.slots - supervisor.used_slots;
  }
  for (const wire::TopologySummary& topology : described.topologies) {
    cluster.topologies.push_back({topology.id, topology.name, lower_case(topology.status), topology.workers,
                                  std::chrono::seconds(topology.uptime)});
  }
  std::ranges::sort(cluster.topologies, {}, &Listed::name);
  return cluster;
}

std::vector<Component> Nimbus::components(const Listed& topology) {
  wire::TopologyInfo info;
  client_->call([&](auto& stub) {
    try {
      stub.getTopologyInfo(info, topology.id);
    } catch (const wire::NotAlive&) {      // NOLINT(bugprone-empty-catch): it has none.
    } catch (const wire::Unauthorized&) {  // NOLINT(bugprone-empty-catch): it is someone else's.
    }
  });
  std::vector<Component> components;
  for (const auto& [name, errors] : info.errors) {
    if (name.starts_with("__")) continue;  // Storm's own.
    Component& component = components.emplace_back(Component{.name = name});
    add_reports(errors, component);
    const auto executor = std::ranges::find(info.executors, name, &wire::Executor::component);
    if (executor != info.executors.end()) add_executor(*executor, component);
  }
  return components;
}

void Nimbus::submit(const Submission& submission) {
  const auto refuse_name = [&] {
    fail(Error::Kind::failed,
         "the name {0} is already in use on {1}; end that topology with 'outfall kill {0}', or choose "
         "another name",
         submission.name, client_->peer());
  };
  if (cluster().find(submission.name) != nullptr) refuse_name();
  const std::string zookeeper_secret = random_hex(32);
  log::hide(zookeeper_secret);
  client_->call([&](auto& stub) {
    std::string location;
    stub.beginFileUpload(location);
    submission.write_jar([&](std::string_view piece) { stub.uploadChunk(location, std::string(piece)); });
    stub.finishFileUpload(location);
    try {
      stub.submitTopology(name_in_storm(submission.name), location, conf_of(submission, zookeeper_secret),
                          graph_of(submission.workers));
    } catch (const wire::AlreadyAlive&) {
      refuse_name();
    } catch (const wire::Invalid& refusal) {
      fail(Error::Kind::usage, "{} finds the topology invalid: {}", client_->peer(), refusal.message);
    }
  });
}

void Nimbus::kill(const Listed& topology, std::chrono::seconds wait) {
  wire::KillOptions options;
  options.wait = static_cast<std::int32_t>(wait.count());
  client_->call([&](auto& stub) {
    try {
      stub.killTopologyWithOpts(topology.name, options);
    } catch (const wire::NotAlive&) {  // NOLINT(bugprone-empty-catch): it has gone meanwhile.
    }
  });
}

}  // namespace outfall::storm
