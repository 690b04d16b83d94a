#pragma once

#include <array>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "engine/shared_progress.h"

namespace outfall::monitor {

inline constexpr std::array<const char*, kinds_of_doing> doing_names{
    "idle", "working", "parsing", "waiting", "held_up", "compressing", "writing"};

// An amount for each thing that a thread may be doing.
struct ByDoing {
  std::array<double, kinds_of_doing> amounts{};

  double& operator[](Doing doing) { return amounts[static_cast<std::size_t>(doing)]; }
  double operator[](Doing doing) const { return amounts[static_cast<std::size_t>(doing)]; }
};

// What a component has done.
struct Usage {
  std::uint64_t records = 0;
  ByDoing seconds;  // Of all its threads, since the start.
  // Over the last few seconds.
  double rate = 0;
  ByDoing threads;
};

// What a source last said of its backlog.
struct SourceLag {
  struct Point {
    std::int64_t time_ms = 0;
    std::int64_t records = 0;
    std::int64_t unread = 0;  // The rest has been read, and waits for a commit.
  };

  std::optional<Lag> total;  // Empty if it cannot tell. Its time is that of the oldest record.
  std::vector<std::pair<std::string, Lag>> worst_splits;
  std::deque<Point> history;
  std::string error;
  std::optional<Clock::time_point> unreachable_since;
};

struct Component {
  enum class Kind { spout, bolt, file_sink, transactional_sink };

  std::string name;
  Kind kind = Kind::bolt;
  std::string place;  // Where it reads or writes, if it says.
  int tasks = 1;
  std::vector<std::string> inputs;
  Usage usage;
  std::uint64_t retries = 0;
  std::uint64_t rejects = 0;
  SourceLag lag;

  // Its tasks' recent time, from 0 to 1. Tasks for which there is no core do not count as idle.
  [[nodiscard]] double share(Doing doing, int cores) const;
};

struct RatePoint {
  std::int64_t time_ms = 0;
  double records = 0;  // Read in a second.
};

struct ProcessUsage {
  std::uint64_t resident_bytes = 0;
  double cpu_seconds = 0;
};

// All that is known at one moment. Health, the verdict, the metrics and the page are made from it alone.
struct Snapshot {
  std::string topology;
  std::string host;
  int cores = 1;
  std::size_t memory_limit = 0;
  Duration commit_every{};
  Duration stall_after{};
  std::int64_t started_ms = 0;

  Clock::time_point now;
  std::int64_t time_ms = 0;
  Progress progress;
  Vitals vitals;
  ProcessUsage process;
  std::vector<Component> components;  // Each after its inputs.
  Usage committer;
  double byte_rate = 0;
  std::deque<RatePoint> rates;

  [[nodiscard]] double record_rate() const;
  [[nodiscard]] Duration since(Clock::time_point time) const {
    return std::chrono::duration_cast<Duration>(now - time);
  }
};

// Read by this process, and neither committed nor dropped.
[[nodiscard]] std::uint64_t count_uncommitted(const Progress& progress, const Vitals& vitals);
[[nodiscard]] ProcessUsage measure_process();

}  // namespace outfall::monitor
