#include "monitor/monitor.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/host.h"
#include "base/times.h"
#include "monitor/health.h"
#include "monitor/http_server.h"
#include "monitor/lag_watch.h"
#include "monitor/metrics.h"
#include "monitor/sampler.h"
#include "monitor/status_json.h"
#include "outfall/log.h"

namespace outfall {
namespace monitor {
namespace {

constexpr const char* page_html =
#include "page_html.inc"
    ;
constexpr const char* page_css =
#include "page_css.inc"
    ;
constexpr const char* page_js =
#include "page_js.inc"
    ;

std::string place_of(Address address) {
  const std::string& brokers = address.options["brokers"];
  return brokers.empty() ? address.options["url"]
                         : fmt::format("kafka://{}/{}", brokers, address.options["topics"]);
}

Component describe_component(const ComponentInfo& info, const Topology& topology) {
  Component component{.name = info.name, .tasks = info.tasks};
  if (const auto spout = std::ranges::find(topology.spouts, info.name, &SpoutSpec::name);
      spout != topology.spouts.end()) {
    component.kind = Component::Kind::spout;
    component.place = place_of(spout->source->address());
  }
  const auto bolt = std::ranges::find(topology.bolts, info.name, &BoltSpec::name);
  if (bolt == topology.bolts.end()) return component;
  if (bolt->op->target() != nullptr) component.kind = Component::Kind::transactional_sink;
  if (const Destination* destination = bolt->op->destination()) {
    component.kind = Component::Kind::file_sink;
    component.place = place_of(destination->address());
  }
  for (const Input& input : bolt->inputs) component.inputs.push_back(input.from);
  return component;
}

// The part of a snapshot that never changes.
Snapshot describe_engine(const Engine& engine) {
  const Topology& topology = engine.topology();
  Snapshot snapshot{.topology = topology.name,
                    .host = host_name(),
                    .cores = core_count(),
                    .memory_limit = topology.memory,
                    .commit_every = engine.commit_every(),
                    .stall_after = topology.stall_after,
                    .started_ms = now_ms()};
  for (const ComponentInfo& info : engine.components())
    snapshot.components.push_back(describe_component(info, topology));
  return snapshot;
}

std::map<std::string, LagWatch> watch_sources(const Engine& engine) {
  std::map<std::string, LagWatch> watches;
  for (const SpoutSpec& spout : engine.topology().spouts)
    watches.try_emplace(spout.name, spout, engine.live());
  return watches;
}

}  // namespace
}  // namespace monitor

class Monitor::Site {
 public:
  Site(const Engine& engine, const HttpAddress& address)
      : live_(engine.live()),
        fixed_(monitor::describe_engine(engine)),
        sampler_(engine.live(), fixed_.components),
        sources_(monitor::watch_sources(engine)),
        server_(address, [this](std::string_view path) { return answer(path); }) {}

  [[nodiscard]] const std::string& url() const { return server_.url(); }

 private:
  [[nodiscard]] monitor::Reply answer(std::string_view path) const {
    using namespace monitor;
    if (path == "/") return {.type = "text/html; charset=utf-8", .body = page_html};
    if (path == "/page.css") return {.type = "text/css; charset=utf-8", .body = page_css};
    if (path == "/page.js") return {.type = "text/javascript; charset=utf-8", .body = page_js};
    if (path == "/status.json") return {.type = "application/json", .body = status_json(snapshot())};
    if (path == "/metrics")
      return {.type = "text/plain; version=0.0.4; charset=utf-8", .body = metrics_text(snapshot())};
    if (path != "/healthz") return {.status = 404, .body = "There are /, /metrics and /healthz.\n"};
    const std::optional<std::string> stall = find_stall(snapshot());
    return {.status = stall ? 503U : 200U, .body = log::redact(stall.value_or("ok")) + '\n'};
  }

  [[nodiscard]] monitor::Snapshot snapshot() const {
    monitor::Snapshot taken = fixed_;
    taken.progress = live_.get();
    taken.vitals = live_.vitals();
    taken.process = monitor::measure_process();
    sampler_.fill(taken);
    for (monitor::Component& component : taken.components) {
      if (const auto source = sources_.find(component.name); source != sources_.end())
        component.lag = source->second.latest();
    }
    taken.now = Clock::now();
    taken.time_ms = now_ms();
    return taken;
  }

  const SharedProgress& live_;
  const monitor::Snapshot fixed_;
  monitor::Sampler sampler_;
  std::map<std::string, monitor::LagWatch> sources_;
  const monitor::HttpServer server_;
};

Monitor::Monitor(const Engine& engine) {
  const std::optional<HttpAddress>& address = engine.topology().http;
  if (!address) return;
  site_ = std::make_unique<Site>(engine, *address);
  log::info(fmt::format("the status page is at {}/", site_->url()));
}

Monitor::~Monitor() = default;

std::string Monitor::url() const { return site_ ? site_->url() : std::string(); }

}  // namespace outfall
