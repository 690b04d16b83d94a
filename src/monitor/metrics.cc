#include "monitor/metrics.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "monitor/health.h"

namespace outfall::monitor {
namespace {

double seconds_of(std::int64_t milliseconds) { return static_cast<double>(milliseconds) / 1000; }

// Label values need no escapes, as the names of topologies and components hold no punctuation but -_.
class Exposition {
 public:
  explicit Exposition(const Snapshot& snapshot) : snapshot_(snapshot) {}

  void begin(std::string_view name, std::string_view help) {
    name_ = name;
    text_ += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help,
                         name.ends_with("_total") ? "counter" : "gauge");
  }
  void add(auto value, std::string_view more_labels = {}) {
    text_ += fmt::format("{}{{topology=\"{}\"{}}} {}\n", name_, snapshot_.topology, more_labels, value);
  }
  void add_for(const Component& component, auto value, std::string_view more_labels = {}) {
    add(value, fmt::format(",component=\"{}\"{}", component.name, more_labels));
  }
  void one(std::string_view name, std::string_view help, auto value) {
    begin(name, help);
    add(value);
  }
  // `write` is given each component in turn.
  void each(std::string_view name, std::string_view help,
            const std::function<void(const Component&)>& write) {
    begin(name, help);
    std::ranges::for_each(snapshot_.components, write);
  }
  [[nodiscard]] std::string take() { return std::move(text_); }

 private:
  const Snapshot& snapshot_;
  std::string_view name_;
  std::string text_;
};

void add_totals(const Snapshot& snapshot, Exposition& out) {
  const Progress& progress = snapshot.progress;
  out.one("outfall_read_records_total", "Records read from the sources; a replay counts again.",
          progress.records_read);
  out.one("outfall_read_bytes_total", "Bytes of those records.", progress.bytes_read);
  out.one("outfall_committed_records_total", "Source records committed, rejected ones included.",
          progress.records);
  out.one("outfall_rejected_records_total", "Records committed to the dead letters.", progress.rejected);
  out.one("outfall_published_files_total", "Files published.", progress.files);
  out.one("outfall_stored_bytes_total", "Bytes of those files.", progress.stored_bytes);
  out.one("outfall_source_failures_total", "Faults that left part of a source unread.", progress.failures);
}

void add_commits(const Snapshot& snapshot, Exposition& out) {
  const Vitals& vitals = snapshot.vitals;
  out.one("outfall_healthy", "1 if /healthz passes, else 0.", find_stall(snapshot) ? 0 : 1);
  out.one("outfall_commits_total", "Batches committed.", snapshot.progress.commits);
  out.one("outfall_commit_age_seconds", "Time since the last commit, or the start. Silence makes no commits.",
          seconds_of(snapshot.time_ms - std::max(vitals.last_commit_ms, snapshot.started_ms)));
  out.one("outfall_commit_running_seconds", "Time that the commit under way has taken; 0 if there is none.",
          seconds_of(snapshot.since(vitals.committing_since.value_or(snapshot.now)).count()));
  out.one("outfall_commit_interval_seconds", "The topology's commit_every.",
          seconds_of(snapshot.commit_every.count()));
  out.one("outfall_uncommitted_records", "Records read and not yet committed.",
          count_uncommitted(snapshot.progress, vitals));
  out.one("outfall_replays_total", "Times that uncommitted work was dropped, to read on from the ledger.",
          vitals.restarts);
}

void add_lag(Exposition& out) {
  out.each("outfall_lag_records", "Records in the source that no worker has committed.",
           [&](const Component& spout) {
             if (spout.lag.total) out.add_for(spout, spout.lag.total->records);
           });
  out.each("outfall_lag_seconds", "Age of the oldest of those records.", [&](const Component& spout) {
    if (spout.lag.total) out.add_for(spout, seconds_of(spout.lag.total->time_ms));
  });
  out.each("outfall_source_up", "0 if the source failed when it was last asked for its lag, else 1.",
           [&](const Component& spout) {
             if (spout.kind == Component::Kind::spout) out.add_for(spout, spout.lag.error.empty() ? 1 : 0);
           });
}

void add_components(Exposition& out) {
  out.each("outfall_retries_total", "Failed tuples, batches and transactions that were tried again.",
           [&](const Component& component) { out.add_for(component, component.retries); });
  out.each("outfall_component_records_total", "Records that a spout has read or a bolt has taken.",
           [&](const Component& component) { out.add_for(component, component.usage.records); });
  out.each("outfall_component_rejects_total", "Tuples that it has rejected, committed or not.",
           [&](const Component& component) { out.add_for(component, component.rejects); });
  out.each("outfall_component_tasks", "Its tasks in this process.",
           [&](const Component& component) { out.add_for(component, component.tasks); });
  out.each("outfall_component_seconds_total",
           "Time of its threads, by what they did; held_up is back-pressure.",
           [&](const Component& component) {
             for (std::size_t kind = 1; kind < kinds_of_doing; ++kind) {
               out.add_for(component, fmt::format("{:.3f}", component.usage.seconds.amounts[kind]),
                           fmt::format(",state=\"{}\"", doing_names[kind]));
             }
           });
}

}  // namespace

std::string metrics_text(const Snapshot& snapshot) {
  Exposition out(snapshot);
  add_totals(snapshot, out);
  add_commits(snapshot, out);
  add_lag(out);
  add_components(out);
  out.one("outfall_memory_limit_bytes", "The topology's memory setting.", snapshot.memory_limit);
  out.one("process_resident_memory_bytes", "Resident memory of the process.",
          snapshot.process.resident_bytes);
  out.one("process_cpu_seconds_total", "User and system CPU time of the process.",
          snapshot.process.cpu_seconds);
  out.one("process_start_time_seconds", "When the run started, in seconds since 1970.",
          seconds_of(snapshot.started_ms));
  return out.take();
}

}  // namespace outfall::monitor
