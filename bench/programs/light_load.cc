// Sends a few tuples, or none, from a spout through a fields grouping to a bolt.
//
// usage: light_load RATE TASKS SECONDS REPORT
// After a second to settle, it watches itself for SECONDS. The JSON file REPORT gets the time and the CPU
// time of that stretch and, for each tuple, the microseconds from its emit, and from when it was due, to
// its execute. It fails unless each tuple was acked.
#include <outfall/outfall.h>

#include <atomic>
#include <cstdio>
#include <ctime>
#include <fstream>
#include <thread>
#include <utility>

namespace {

using outfall::Clock;
using Seconds = std::chrono::duration<double>;

constexpr std::chrono::seconds settling{1};

struct Trip {
  Clock::time_point due;
  Clock::time_point emitted;
  Clock::time_point executed;
};

struct Job {
  std::vector<Trip> trips;  // By message id. Each is written by the task that holds its tuple.
  std::atomic<std::size_t> acked = 0;
  std::atomic<bool> over = false;
};

// Never waits itself: it has nothing to emit until the next tuple is due.
class Paced final : public outfall::RichSpout {
 public:
  explicit Paced(Job* job) : job_(*job) {}

  void declare(outfall::Outputs& outputs) const override { outputs.fields({"id"}); }

  void next(outfall::SpoutCollector& out) override {
    if (id_ == job_.trips.size()) {
      if (job_.over) out.finish();
    } else if (const Clock::time_point now = Clock::now(); now >= job_.trips[id_].due) {
      job_.trips[id_].emitted = now;
      out.emit_with_id(id_, id_);
      ++id_;
    }
  }

  void ack(outfall::MessageId /*id*/) override { ++job_.acked; }

 private:
  Job& job_;
  std::size_t id_ = 0;
};

class Stamp final : public outfall::BasicBolt {
 public:
  explicit Stamp(Job* job) : job_(*job) {}

  void execute(const outfall::Tuple& tuple, outfall::Emitter& /*out*/) override {
    job_.trips.at(tuple[0].integer()).executed = Clock::now();
  }

 private:
  Job& job_;
};

void write_delays(std::ostream& out, std::span<const Trip> trips, Clock::time_point Trip::*since) {
  const char* separator = "";
  for (const Trip& trip : trips) {
    out << std::exchange(separator, ",") << (trip.executed - trip.*since) / std::chrono::microseconds(1);
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 5) {
    std::fputs("usage: light_load RATE TASKS SECONDS REPORT\n", stderr);
    return 2;
  }
  const std::int64_t rate = std::stoi(argv[1]);
  const std::chrono::seconds watching(std::stoi(argv[3]));
  const Clock::time_point start = Clock::now();
  Job job;
  for (std::int64_t id = 0; id < rate * (settling + watching).count(); ++id) {
    job.trips.push_back({.due = start + Clock::duration(std::chrono::seconds(id)) / rate});
  }

  outfall::TopologyBuilder topology("light-load");
  topology.spout<Paced>("paced", &job).parallelism(1);
  topology.bolt<Stamp>("stamp", &job).parallelism(std::stoi(argv[2])).fields("paced", {"id"});
  Seconds watched{};
  std::clock_t cpu = 0;
  {
    outfall::LocalCluster cluster(std::move(topology));
    std::this_thread::sleep_until(start + settling);
    const Clock::time_point time_before = Clock::now();
    const std::clock_t cpu_before = std::clock();
    std::this_thread::sleep_for(watching);
    cpu = std::clock() - cpu_before;
    watched = Clock::now() - time_before;
    job.over = true;
    cluster.wait();
  }
  if (job.acked != job.trips.size()) {
    std::fputs("not every tuple was acked\n", stderr);
    return 1;
  }

  const auto trips = std::span(job.trips).subspan(rate * settling.count());
  std::ofstream report(argv[4]);
  report << R"({"seconds":)" << watched.count();
  report << R"(,"cpu_seconds":)" << static_cast<double>(cpu) / CLOCKS_PER_SEC;
  report << R"(,"from_emit":[)";
  write_delays(report, trips, &Trip::emitted);
  report << R"(],"from_due":[)";
  write_delays(report, trips, &Trip::due);
  report << "]}\n";
}
