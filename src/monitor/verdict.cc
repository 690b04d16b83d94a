#include "monitor/verdict.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "monitor/health.h"

namespace outfall::monitor {
namespace {

using Kind = Component::Kind;
using Level = Verdict::Level;

// The share of its time from which a part has none to spare, and that below which it explains nothing.
constexpr double saturated = 0.85;
constexpr double negligible = 0.2;
// The page tells of trouble sooner than health does.
constexpr Duration notable_trouble{5000};
constexpr Duration trend_over{30'000};
constexpr int harmless_seconds = 10;

// One way in which a component spends time, as a suspect for the bottleneck.
struct Suspect {
  double share = 0;
  std::string component;
  std::string doing;
  std::string advice;
  double least_load = 0;

  [[nodiscard]] double load() const { return std::max(share, least_load); }
};

std::string place_or(const Component& component, std::string_view otherwise) {
  return component.place.empty() ? std::string(otherwise) : component.place;
}

// Lag also holds what waits for the next commit, here or in another worker.
bool has_backlog(const Component& spout, const Snapshot& snapshot) {
  const SourceLag& lag = spout.lag;
  return lag.total && !lag.history.empty() &&
         static_cast<double>(lag.history.back().unread) > harmless_seconds * spout.usage.rate &&
         Duration(lag.total->time_ms) > snapshot.commit_every + std::chrono::seconds(harmless_seconds);
}

bool has_work_left(const Progress& progress) { return progress.work_done < progress.work_total; }

bool is_flat_out(const Component& component, int cores) {
  if (component.kind == Kind::transactional_sink) return component.usage.threads[Doing::writing] >= saturated;
  const auto share = [&](Doing doing) { return component.share(doing, cores); };
  // A spout also waits when it keeps up. A bolt behind a shuffle holds up no spout, however slow it is.
  const Doing other = component.kind == Kind::spout ? Doing::held_up : Doing::waiting;
  return share(Doing::working) + share(Doing::parsing) + share(other) >= saturated;
}

// Its tasks wait for its own threads, of which the busier kind holds up the other. They run beside the tasks,
// so they have no time to spare even if the tasks wait only for part of theirs.
Suspect suspect_sink_threads(const Component& sink, int cores) {
  const double share = sink.share(Doing::waiting, cores);
  const double load = share >= negligible ? saturated : 0;
  const ByDoing& threads = sink.usage.threads;
  if (threads[Doing::compressing] > std::min(threads[Doing::writing], saturated * cores)) {
    return {share, sink.name, "waiting for compression",
            "Choose a faster codec or a lower level, or add cores or workers.", load};
  }
  return {share, sink.name, "waiting for writes to " + place_or(sink, "its destination"),
          "The destination is the limit. Check its disks and network; compression sends it less.", load};
}

void add_suspects(const Component& component, const Snapshot& snapshot, std::vector<Suspect>& suspects) {
  const auto add = [&](Doing doing, std::string words, std::string advice) {
    suspects.push_back(
        {component.share(doing, snapshot.cores), component.name, std::move(words), std::move(advice)});
  };
  constexpr const char* more_tasks = "Raise its parallelism if cores are free, or add workers.";
  switch (component.kind) {
    case Kind::spout:
      add(Doing::working, "reading", more_tasks);
      add(Doing::parsing, "parsing", more_tasks);
      if (has_backlog(component, snapshot) || has_work_left(snapshot.progress)) {
        add(Doing::waiting, "waiting for " + place_or(component, "its source"),
            "The source or the network is slow, or the backlog is another worker's share.");
      }
      return;
    case Kind::bolt:
      add(Doing::working, "on its tuples", more_tasks);
      return add(Doing::waiting, "waiting for a server, a child process or acks",
                 "Speed up what it waits for, or raise its parallelism.");
    case Kind::file_sink:
      add(Doing::working, "formatting records", more_tasks);
      return suspects.push_back(suspect_sink_threads(component, snapshot.cores));
    case Kind::transactional_sink:
      add(Doing::working, "preparing rows", "Add workers.");
      return suspects.push_back({std::min(component.usage.threads[Doing::writing], 1.0), component.name,
                                 "writing to its target",
                                 "The target is the limit. Check its load and locks."});
  }
}

Suspect prime_suspect(const Snapshot& snapshot) {
  std::vector<Suspect> suspects;
  for (const Component& component : snapshot.components) add_suspects(component, snapshot, suspects);
  // Records flow on during a commit, so it is the limit only if one follows the other.
  if (const double share = snapshot.committer.threads[Doing::working]; share >= saturated) {
    suspects.push_back({share, "", "writing the ledger, publishing files and running their actions",
                        "Make fewer and larger files, or check the destination and the on_rotate commands."});
  }
  return *std::ranges::max_element(suspects, {}, &Suspect::load);
}

std::string accusation(const Suspect& suspect) {
  return fmt::format("{} spends {:.0f}% of its time {}",
                     suspect.component.empty() ? "committing" : "'" + suspect.component + "'",
                     100 * suspect.share, suspect.doing);
}

// Of what is still unread, in records a second. Empty until a source has been asked twice.
std::optional<double> lag_trend(const Snapshot& snapshot) {
  std::optional<double> trend;
  for (const Component& spout : snapshot.components) {
    const auto& history = spout.lag.history;
    if (!spout.lag.total || history.size() < 2) continue;
    const SourceLag::Point& last = history.back();
    const auto first = std::find_if(history.begin(), history.end() - 2, [&](const SourceLag::Point& point) {
      return point.time_ms >= last.time_ms - trend_over.count();
    });
    trend =
        trend.value_or(0) + 1000 * static_cast<double>(last.unread - first->unread) /
                                static_cast<double>(std::max<std::int64_t>(last.time_ms - first->time_ms, 1));
  }
  return trend;
}

std::string show_rate(double rate) {
  return fmt::format("{} records/s",
                     rate < 10 ? fmt::format("{:.1f}", rate) : show_count(std::llround(rate)));
}

Verdict judge_behind(const Snapshot& snapshot, const Suspect& suspect) {
  if (suspect.share < negligible) {
    return {Level::busy, "There is a backlog, but this worker has little to do.",
            "It may be another worker's share, or files that are not ready yet."};
  }
  const double trend = lag_trend(snapshot).value_or(0);
  const double noise = std::max(0.02 * snapshot.record_rate(), 0.1);
  const std::string state = trend > noise    ? "Lag is growing by " + show_rate(trend)
                            : trend < -noise ? "Catching up by " + show_rate(-trend)
                                             : "At its limit";
  return {trend > noise ? Level::behind : Level::busy, fmt::format("{}: {}.", state, accusation(suspect)),
          suspect.advice, suspect.component};
}

}  // namespace

Verdict judge(const Snapshot& snapshot) {
  const Suspect suspect = prime_suspect(snapshot);
  const std::optional<std::string> stall = find_stall(snapshot);
  if (const auto trouble = stall ? stall : find_trouble(snapshot, notable_trouble)) {
    // A slow part also makes commits slow, and is the better answer.
    const bool explained = snapshot.vitals.committing_since && suspect.load() >= saturated / 2;
    if (stall || !explained) {
      return {stall ? Level::bad : Level::behind,
              fmt::format("{}: {}.", stall ? "Stalled" : "Waiting", *trouble),
              explained ? fmt::format("Meanwhile {}. {}", accusation(suspect), suspect.advice) : "",
              explained ? suspect.component : ""};
    }
    return judge_behind(snapshot, suspect);
  }
  if (snapshot.vitals.ended) return {Level::good, "Finished: all that was read is committed."};

  const auto is_behind = [&](const Component& component) {
    return is_flat_out(component, snapshot.cores) || has_backlog(component, snapshot);
  };
  if (has_work_left(snapshot.progress) || snapshot.committer.threads[Doing::working] >= saturated ||
      std::ranges::any_of(snapshot.components, is_behind)) {
    return judge_behind(snapshot, suspect);
  }
  if (snapshot.record_rate() == 0) return {Level::good, "Idle: the sources have nothing new."};
  return {Level::good, fmt::format("Keeping up with {}.", show_rate(snapshot.record_rate())),
          suspect.share < 0.01 ? "" : fmt::format("The busiest part: {}.", accusation(suspect))};
}

}  // namespace outfall::monitor
