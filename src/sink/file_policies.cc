#include "sink/file_policies.h"

#include <algorithm>

namespace outfall {
namespace {

std::optional<Duration> read_period(const Setting& setting) {
  return setting ? std::optional(setting.period()) : std::nullopt;
}

class SyncLimits final : public SyncPolicy {
 public:
  explicit SyncLimits(const Setting& limits) : every_(read_period(limits["every"])) {
    if (limits["records"]) {
      records_ = limits["records"].integer(1);
    } else if (!every_) {
      records_ = 1000;
      every_ = std::chrono::seconds(1);
    }
  }

  [[nodiscard]] bool due(const FileProgress& file) const override {
    return file.unsynced_records >= records_;
  }
  [[nodiscard]] std::optional<Clock::time_point> deadline(const FileProgress& file) const override {
    if (!every_ || file.unsynced_records == 0) return {};
    return file.first_unsynced + *every_;
  }

 private:
  std::uint64_t records_ = UINT64_MAX;
  std::optional<Duration> every_;
};

}  // namespace

RotationLimits::RotationLimits(const Setting& limits)
    : idle_(read_period(limits["idle"])), with_commits_(limits["every"].is("commit")) {
  if (limits["size"]) size_ = limits["size"].size();
  if (limits["records"]) records_ = limits["records"].integer(1);
  if (!with_commits_) every_ = read_period(limits["every"]);
}

// A timer of its own with the commits' period would only leave each file open across one of them.
void RotationLimits::prepare(TaskContext& context) {
  if (every_ != context.info().commit_every) return;
  every_.reset();
  with_commits_ = true;
}

std::optional<Clock::time_point> RotationLimits::deadline(const FileProgress& file) const {
  if (!every_ && !idle_) return {};
  constexpr auto never = Clock::time_point::max();
  return std::min(every_ ? file.opened + *every_ : never, idle_ ? file.last_write + *idle_ : never);
}

void register_file_policies(Registry& registry) {
  registry.rotations.push_back(
      {"limits",
       "Closes a file at whichever limit is reached first. A map with no type stands for this",
       {{.name = "size", .help = "Stored bytes"},
        {.name = "every", .help = "The time since its first record, or commit for each scheduled commit"},
        {.name = "records", .help = "A number of records"},
        {.name = "idle", .help = "The time since its last record"}},
       [](const Setting& limits, const Setting& /*sink*/) {
         if (limits.items.empty()) {
           limits.refuse(
               "expected `never`, or some of size, every, records and idle, as in size=128MB,every=10m");
         }
         return std::make_unique<RotationLimits>(limits);
       }});
  registry.add_rotation<RotationLimits>("never", {}, "Keeps a file open until the run ends");
  registry.add_sync<SyncLimits>("limits",
                                {{.name = "records", .help = "A number of unsynced records"},
                                 {.name = "every", .help = "The time since the first unsynced record"}},
                                "Syncs a file at whichever limit is reached first; with neither, at 1,000 "
                                "records or 1s. A map with no type stands for this");
}

}  // namespace outfall
