#include "engine/attempt.h"

#include <algorithm>

#include "base/fail.h"
#include "base/host.h"
#include "base/text.h"
#include "base/times.h"
#include "engine/shuffle/traffic.h"

namespace outfall {
namespace {

// Room for every task to wait at once.
constexpr int most_threads = 1 << 16;

void refuse_too_many_rejects(const BatchReport& report, const Topology& topology) {
  std::uint64_t records = report.records;
  for (const auto& [hop, traffic] : report.traffic) records += traffic.received;
  if (!topology.max_rejects.passed_by(report.rejected, records)) return;
  fail(
      Error::Kind::failed,
      "{} of a batch's {} records were rejected, so it is not committed (the first: {}); mend that, or raise "
      "max_rejects",
      show_count(report.rejected), show_count(records), report.first_reject);
}

bool is_landed_file(const Output& output) {
  return !output.open && !is_journaled(output) && output.sink != rejected_stream().name && output.records > 0;
}

}  // namespace

Attempt::Attempt(const Plan& plan, Run& run, std::deque<SpoutTask>& spouts, SharedProgress& progress)
    : spouts_(spouts),
      queued_(plan.queue_memory),
      coordinator_(plan.commit_every, spouts.size(),
                   run.ledger().look([](const LedgerState& state) { return state.last_batch + 1; })),
      sender_(plan.exchange
                  ? plan.exchange->shuffle().make_sender(plan.exchange->channels(), plan.sending_memory)
                  : nullptr),
      pool_(core_count(), most_threads),
      stage_{plan, run, coordinator_, pool_, queued_, progress, sender_.get()} {
  wire(plan);
  timers_ = std::thread([this] { coordinator_.run_timers(); });
}

void Attempt::wire(const Plan& plan) {
  std::map<const Plan::Node*, std::vector<TaskCore*>> senders;
  for (const Plan::Node& node : plan.nodes) {
    std::vector<Inlet*> inlets;
    for (int index = 0; index < node.info.count; ++index) {
      TaskCore& core = cores_.emplace_back(node, index, stage_);
      senders[&node].push_back(&core);
      if (node.op) inlets.push_back(&bolts_.emplace_back(core));
    }
    for (const Plan::Edge& edge : node.inputs) {
      for (TaskCore* sender : senders[edge.from])
        sender->outlet(edge.stream).connect(edge, inlets, sender->info().index);
    }
    if (&node != plan.dead_letters) continue;
    for (TaskCore& core : cores_) {
      if (&core.node() != &node) core.connect_dead_letters(*inlets.front());
    }
  }
}

Attempt::~Attempt() {
  coordinator_.fail(std::make_exception_ptr(Cancelled()));
  for (BoltTask& bolt : bolts_) bolt.cancel();
  timers_.join();
  for (SpoutTask& spout : spouts_) spout.join();
  pool_.wait_idle();
  for (BoltTask& bolt : bolts_) bolt.destroy_bolt();
  pool_.wait_idle();  // For the wakes of their own threads.
}

void Attempt::stop() { stage_.plan.exchange ? coordinator_.wind_down() : coordinator_.stop(); }

void Attempt::run(const Topology& topology) {
  for (BoltTask& bolt : bolts_) bolt.start();
  auto spout = spouts_.begin();
  for (TaskCore& core : cores_) {
    if (core.node().source) spout++->start(core);
  }
  for (bool last = false; !last;) {
    const Boundary boundary = coordinator_.call_next_boundary();
    stage_.progress.note_boundary();
    last = boundary.cause == Boundary::Cause::last;
    std::optional<BatchReport> report = coordinator_.gather(cores_.size(), stage_.plan.batch_timeout);
    if (!report) {
      fail(Error::Kind::unavailable, "batch {} was not finished within {}", boundary.batch,
           show_duration(*stage_.plan.batch_timeout));
    }
    refuse_too_many_rejects(*report, topology);
    commit(boundary.batch, std::move(*report));
    stage_.progress.note_batch_done();
    coordinator_.mark_committed();
  }
  for (SpoutTask& started : spouts_) started.join();
  coordinator_.throw_if_failed_or_halted();
}

void Attempt::commit(std::uint64_t batch, BatchReport report) {
  Activity::Scope scope(&stage_.progress.committer(), Doing::held_up);
  Entry entry{.batch = batch,
              .ranges = std::move(report.ranges),
              // A record that is retried was counted when it was read.
              .records = stage_.plan.purpose == Purpose::retry ? 0 : report.records,
              .rejected = report.rejected,
              .passages = std::move(report.passages)};
  for (const auto& make_durable : report.stagers)
    std::ranges::move(make_durable(), std::back_inserter(entry.outputs));
  if (sender_) sender_->confirm(batch);
  for (const auto& [hop, traffic] : report.traffic)
    entry.ranges.push_back(record_traffic(*stage_.plan.exchange, hop, stage_.run, batch, traffic));
  const bool changed = !entry.ranges.empty() || !std::ranges::is_permutation(entry.outputs, still_open_);
  // A bolt that has seen this batch's id must not see it again with other records.
  if (!changed && !stage_.plan.batch_timeout) return;

  scope.become(Doing::working);
  stage_.run.commit(entry);
  stage_.progress.note_commit();
  for (const Output& output : entry.outputs) {
    if (is_landed_file(output)) stage_.progress.note_file(output);
  }
  still_open_.clear();
  stage_.progress.change([&](Progress& total) {
    ++total.commits;
    total.records += report.records;
    total.rejected += entry.rejected;
    for (const auto& [what, amount] : report.counts) total.counts[what] += amount;
    for (Output& output : entry.outputs) {
      if (output.open) {
        still_open_.push_back(std::move(output));
      } else if (is_journaled(output)) {
        total.counts[fmt::format("rows sent to '{}'", output.sink)] += output.records;
      } else if (is_landed_file(output)) {
        ++total.files;
        total.stored_bytes += output.length;
      }
    }
  });
}

}  // namespace outfall
