#include "outfall/local_cluster.h"

#include <future>
#include <optional>

#include "engine/engine.h"
#include "library/temporary_state.h"
#include "monitor/monitor.h"
#include "outfall/log.h"

namespace outfall {

struct LocalCluster::Running {
  TopologyBuilder builder;
  std::optional<TemporaryState> state;
  std::optional<Engine> engine;
  std::optional<Monitor> monitor;
  std::shared_future<void> ended;
};

LocalCluster::LocalCluster(TopologyBuilder topology, RunOptions options)
    : running_(new Running{std::move(topology)}) {
  TopologyBuilder& builder = running_->builder;
  if (!builder.has_state()) builder.set("state", running_->state.emplace().path());
  Engine& engine = running_->engine.emplace(builder.build(), builder.registry, options);
  running_->monitor.emplace(engine);
  running_->ended = std::async(std::launch::async, [&engine] { engine.run(); });
}

LocalCluster::~LocalCluster() {
  stop();
  running_->ended.wait();
  if (running_->state && progress().rejected > 0) {
    log::warn(
        "tuples were rejected, and their dead letters go with the temporary state; set `state` to keep them");
  }
}

Progress LocalCluster::wait() {
  running_->ended.get();
  return progress();
}

void LocalCluster::stop() { running_->engine->stop(); }

Progress LocalCluster::progress() const { return running_->engine->progress(); }

std::string LocalCluster::http_url() const { return running_->monitor->url(); }

}  // namespace outfall
