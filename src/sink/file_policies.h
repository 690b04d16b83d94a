#pragma once

#include <memory>
#include <optional>

#include "outfall/options.h"
#include "outfall/policies.h"

namespace outfall {

// `rotate`: whichever limit is reached first.
struct RotationLimits final : RotationPolicy {
  std::uint64_t size = UINT64_MAX;
  std::uint64_t records = UINT64_MAX;
  std::optional<Duration> every;
  std::optional<Duration> idle;
  // Files are closed by each scheduled commit, and not by a timer of their own.
  bool with_commits = false;

  explicit RotationLimits(const Setting& setting);
  // For a topology that commits this often.
  [[nodiscard]] RotationLimits under(Duration commit_every) const;

  [[nodiscard]] bool due(const FileProgress& file) const override {
    return file.stored_bytes >= size || file.records >= records;
  }
  [[nodiscard]] std::optional<Clock::time_point> deadline(const FileProgress& file) const override;
};

// `sync`.
struct SyncLimits final : SyncPolicy {
  std::uint64_t records = UINT64_MAX;
  std::optional<Duration> every;
  bool to_disk = false;  // hsync, and not hflush.

  [[nodiscard]] bool due(const FileProgress& file) const override { return file.unsynced_records >= records; }
  [[nodiscard]] std::optional<Clock::time_point> deadline(const FileProgress& file) const override;
};

// Empty for `off`.
[[nodiscard]] std::optional<SyncLimits> parse_sync(const Setting& setting);

inline constexpr Duration default_rotate_every = std::chrono::minutes(5);

}  // namespace outfall
