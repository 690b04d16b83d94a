#include "monitor/snapshot.h"

#include <unistd.h>

#include <algorithm>
#include <ctime>

#include "base/small_file.h"
#include "base/text.h"

namespace outfall::monitor {

double Component::share(Doing doing, int cores) const {
  const ByDoing& threads = usage.threads;
  const double active =
      threads[Doing::working] + threads[Doing::parsing] + threads[Doing::waiting] + threads[Doing::held_up];
  return threads[doing] / std::max<double>(active, kind == Kind::spout ? tasks : std::min(tasks, cores));
}

double Snapshot::record_rate() const {
  double rate = 0;
  for (const Component& component : components)
    rate += component.kind == Component::Kind::spout ? component.usage.rate : 0;
  return rate;
}

std::uint64_t count_uncommitted(const Progress& progress, const Vitals& vitals) {
  return progress.records_read - std::min(progress.records_read, progress.records + vitals.records_dropped);
}

ProcessUsage measure_process() {
  const std::int64_t pages = parse_integer(split(read_small_file("/proc/self/statm"), ' ').at(1)).value_or(0);
  return {static_cast<std::uint64_t>(pages * sysconf(_SC_PAGESIZE)),
          static_cast<double>(std::clock()) / CLOCKS_PER_SEC};
}

}  // namespace outfall::monitor
