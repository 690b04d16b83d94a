#include "base/times.h"

#include <cctz/time_zone.h>
#include <fmt/core.h>

#include <random>

namespace outfall {

using std::chrono::milliseconds;
using Instant = cctz::time_point<milliseconds>;

std::int64_t now_ms() {
  return std::chrono::floor<milliseconds>(std::chrono::system_clock::now()).time_since_epoch().count();
}

milliseconds random_duration(milliseconds longest) {
  return milliseconds(std::random_device()() % (longest.count() + 1));
}

std::optional<std::int64_t> parse_time(std::string_view text) {
  std::string iso(text);
  if (iso.size() > 10 && iso[10] == ' ') iso[10] = 'T';
  for (const std::string time : {"", "T%H:%M", "T%H:%M:%E*S"}) {
    for (const char* offset : {"", "%Ez"}) {
      Instant instant;
      if (cctz::parse("%E4Y-%m-%d" + time + offset, iso, cctz::utc_time_zone(), &instant)) {
        return instant.time_since_epoch().count();
      }
    }
  }
  return {};
}

std::string show_time(std::int64_t time_ms) {
  return cctz::format("%Y-%m-%dT%H:%M:%SZ", Instant(milliseconds(time_ms)), cctz::utc_time_zone());
}

std::string show_duration(milliseconds duration) {
  const std::int64_t ms = duration.count();
  const std::int64_t seconds = ms / 1000;
  if (ms < 1000) return fmt::format("{}ms", ms);
  if (seconds < 60) return fmt::format("{:.1f}s", static_cast<double>(ms) / 1000);
  if (seconds < 3600) return fmt::format("{}m{:02}s", seconds / 60, seconds % 60);
  return fmt::format("{}h{:02}m", seconds / 3600, seconds / 60 % 60);
}

}  // namespace outfall
