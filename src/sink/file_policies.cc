#include "sink/file_policies.h"

#include <algorithm>

namespace outfall {
namespace {

std::optional<Duration> period(const Setting& setting) {
  if (!setting) return {};
  if (setting.duration() == Duration(0)) setting.refuse("must be at least 1ms; leave it out to turn it off");
  return setting.duration();
}

}  // namespace

RotationLimits::RotationLimits(const Setting& setting) {
  if (!setting) {
    size = std::uint64_t{128} << 20;
    every = default_rotate_every;
    return;
  }
  if (setting.is("never")) return;
  if (setting.kind != Setting::Kind::map || setting.items.empty()) {
    setting.refuse("expected `never`, or some of size, every, records and idle, as in size=128MB,every=10m");
  }
  const Setting limits = apply_options(setting, {{"size"}, {"every"}, {"records"}, {"idle"}});
  if (limits["size"]) size = limits["size"].size();
  if (limits["records"]) records = limits["records"].integer(1);
  with_commits = limits["every"].is("commit");
  if (!with_commits) every = period(limits["every"]);
  idle = period(limits["idle"]);
}

RotationLimits RotationLimits::under(Duration commit_every) const {
  RotationLimits limits = *this;
  if (every == commit_every) {
    limits.every.reset();
    limits.with_commits = true;
  }
  return limits;
}

std::optional<Clock::time_point> RotationLimits::deadline(const FileProgress& file) const {
  if (!every && !idle) return {};
  constexpr auto never = Clock::time_point::max();
  return std::min(every ? file.opened + *every : never, idle ? file.last_write + *idle : never);
}

std::optional<Clock::time_point> SyncLimits::deadline(const FileProgress& file) const {
  if (!every || file.unsynced_records == 0) return {};
  return file.first_unsynced + *every;
}

std::optional<SyncLimits> parse_sync(const Setting& setting) {
  Setting given;
  if (setting.kind == Setting::Kind::map) {
    given = apply_options(setting, {{"records"}, {"every"}, {"mode"}});
  } else if (setting.is("off") || setting.is("false")) {
    return {};
  } else if (!setting.is("on") && !setting.is("true")) {
    setting.refuse("expected `on`, `off`, or some of records, every and mode, as in records=1000,every=1s");
  }
  SyncLimits limits;
  limits.to_disk = given["mode"] && given["mode"].choice({"hflush", "hsync"}) == 1;
  if (given["records"]) limits.records = given["records"].integer(1);
  limits.every = period(given["every"]);
  if (!given["records"] && !given["every"]) {
    limits.records = 1000;
    limits.every = std::chrono::seconds(1);
  }
  return limits;
}

}  // namespace outfall
