#include "engine/engine.h"

#include <algorithm>

#include "base/checksum.h"
#include "base/fail.h"
#include "engine/attempt.h"
#include "engine/caretaker.h"
#include "engine/first_start.h"
#include "engine/shuffle/roster.h"
#include "ledger/retire.h"
#include "outfall/log.h"
#include "store/not_ready.h"
#include "store/probe.h"
#include "store/url_option.h"

namespace outfall {

StoreOptions state_login(const Topology& topology) {
  StoreOptions login = login_of(topology.state_credentials);
  login.user = topology.state_user;
  return login;
}

// Makes attempt after attempt, until one ends well or fails for good.
class Engine::Supervisor {
 public:
  Supervisor(Topology topology, const Registry& registry, RunOptions options, const Variation& variation)
      : topology_(std::move(topology)),
        options_(options),
        state_(variation.state ? *variation.state : open_store(topology_.state, state_login(topology_))),
        host_{topology_, options_, state_, progress_, stop_.get_token()},
        plan_(topology_, host_, variation),
        destinations_(plan_, registry, host_) {
    host_.lineage = &plan_.lineage;
  }

  void check() {
    check_before_writing();
    probe_state(state_);
    for (const Endpoint& sink : destinations_.endpoints()) destinations_.find(sink).check();
  }

  void run() {
    check_before_writing();
    std::deque<SpoutTask> spouts;
    for (const Plan::Node& node : plan_.nodes) {
      for (int i = 0; node.source && i < node.info.count; ++i) spouts.emplace_back(spout_setting_, progress_);
    }
    for (Duration pause = shortest_pause;; pause = std::min(2 * pause, longest_pause)) {
      const std::uint64_t commits = progress().commits;
      if (try_attempt(spouts)) return;
      if (progress().commits != commits) pause = shortest_pause;
      sleep_unless_stopped(pause, stop_.get_token());
    }
  }

  void stop() { stop_.request_stop(); }
  [[nodiscard]] Progress progress() const { return progress_.get(); }
  [[nodiscard]] const Topology& topology() const { return topology_; }
  [[nodiscard]] const Plan& plan() const { return plan_; }
  [[nodiscard]] SharedProgress& live() { return progress_; }

 private:
  static constexpr Duration shortest_pause{100};
  static constexpr Duration longest_pause{3000};

  [[nodiscard]] bool is_dry_run() const { return plan_.purpose == Purpose::dry_run; }

  // So that a mistyped source leaves nothing behind, and no batch is committed for a mistyped target.
  void check_before_writing() {
    for (const Plan::Node& node : plan_.nodes) {
      node.source ? node.source->check() : node.op->check_lookups();
      if (node.op && node.op->target() != nullptr && !is_dry_run()) node.op->target()->check();
    }
    if (!options_.fresh) refuse_foreign_output(Layout(state_), destinations_);
  }

  // False if it is worth trying again.
  bool try_attempt(std::deque<SpoutTask>& spouts) {
    std::optional<Run> run;
    try {
      run.emplace(state_, destinations_.endpoints(),
                  [this](const Endpoint& sink) -> Destination& { return destinations_.find(sink); });
      host_.run = &*run;
      const SharedProgress::Following following(progress_, *run);
      // So that the spouts learn for certain what became of their last batch.
      if (!last_run_.empty()) fence(*run, last_run_);
      last_run_ = run->id().run;
      land(*run, spouts);
      run->finish();
      return true;
    } catch (const Error& error) {
      const bool started =
          std::ranges::all_of(spouts, &SpoutTask::opened) || dynamic_cast<const NotReady*>(&error) != nullptr;
      // Being retired shows in many ways, such as a staged file that has gone.
      const bool overtaken = error.kind() == Error::Kind::superseded;
      if (overtaken || (run && error.kind() != Error::Kind::unavailable && run->is_retired())) {
        log::info(fmt::format("{}; reading on from the ledger", overtaken ? error.what() : taken_for_dead));
        progress_.note_restart({});
        return false;
      }
      if (error.kind() == Error::Kind::unavailable && started && !stop_.stop_requested() && !is_dry_run()) {
        log::warn(fmt::format("{}; waiting, then reading on from the ledger", error.what()));
        outage_ = error.what();
        progress_.note_restart(outage_);
        return false;
      }
      if (run) abandon(*run, error);
      throw;
    }
  }

  void land(Run& run, std::deque<SpoutTask>& spouts) {
    join_ledger(run);
    std::vector<Caretaker::Staged> staged;
    for (const Endpoint& sink : destinations_.endpoints()) {
      if (sink.name == rejected_stream().name) continue;  // Its directory is made only when it is needed.
      Destination& destination = destinations_.find(sink);
      staged.push_back({&destination, destination.open(run.id().ledger)});
    }

    Attempt attempt(plan_, run, spouts, progress_);
    const std::stop_callback on_stop(stop_.get_token(), [&] { attempt.stop(); });
    Caretaker caretaker(plan_, run, attempt.coordinator(), progress_, std::move(staged));
    attempt.run(topology_);
    caretaker.finish(stop_.get_token());
  }

  void join_ledger(Run& run) {
    const std::string key = fmt::format("{:016x}", hash64(state_.path + run.id().ledger));
    if (spout_setting_.ledger_key.empty()) {
      if (!options_.fresh && !options_.shared_ledger) refuse_renamed_spout(plan_, run);
      enrol(plan_, host_, key);
      record_sources(plan_, run);
      spout_setting_ = {options_.drain, key};
    } else if (spout_setting_.ledger_key != key) {
      fail(Error::Kind::failed, "the ledger at {} was removed while in use; restore it", state_.url());
    } else {
      enrol(plan_, host_, key);
    }
    if (!outage_.empty()) run.record_error(outage_);
    outage_.clear();
  }

  // Leaves things tidy if it can. What it cannot do, the next run does.
  static void abandon(Run& run, const Error& cause) {
    const auto attempt = [](const std::function<void()>& step) {
      try {
        step();
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the cause is what the user needs to see.
      }
    };
    if (cause.kind() != Error::Kind::usage) attempt([&] { run.record_error(cause.what()); });
    attempt([&] { retire(run, run.id().run); });
  }

  const Topology topology_;
  const RunOptions options_;
  const Location state_;
  SharedProgress progress_;
  std::stop_source stop_;
  Journal::Host host_;
  const Plan plan_;
  Destinations destinations_;
  SpoutSetting spout_setting_;
  std::string outage_;
  std::string last_run_;
};

Engine::Engine(Topology topology, const Registry& registry, RunOptions options, const Variation& variation)
    : supervisor_(std::make_unique<Supervisor>(std::move(topology), registry, options, variation)) {}
Engine::~Engine() = default;

void Engine::check() { supervisor_->check(); }

void Engine::run() try {
  supervisor_->run();
  live().note_end({});
} catch (const std::exception& error) {
  live().note_end(error.what());
  throw;
}

void Engine::stop() { supervisor_->stop(); }
Progress Engine::progress() const { return supervisor_->progress(); }
const Topology& Engine::topology() const { return supervisor_->topology(); }
const std::vector<ComponentInfo>& Engine::components() const { return supervisor_->plan().components; }
Duration Engine::commit_every() const { return supervisor_->plan().commit_every; }
SharedProgress& Engine::live() const { return supervisor_->live(); }

}  // namespace outfall
