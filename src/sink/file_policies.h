#pragma once

#include <optional>

#include "outfall/registry.h"

namespace outfall {

// Adds the rotation policies `limits` and `never`, and the sync policy `limits`.
void register_file_policies(Registry& registry);

// Rotates at whichever limit is reached first.
class RotationLimits final : public RotationPolicy {
 public:
  explicit RotationLimits(const Setting& limits);

  void prepare(TaskContext& context) override;
  [[nodiscard]] bool due(const FileProgress& file) const override {
    return file.stored_bytes >= size_ || file.records >= records_;
  }
  [[nodiscard]] std::optional<Clock::time_point> deadline(const FileProgress& file) const override;
  [[nodiscard]] std::optional<Duration> period() const override { return every_; }
  [[nodiscard]] bool rotates_with_commits() const override { return with_commits_; }

 private:
  std::uint64_t size_ = UINT64_MAX;
  std::uint64_t records_ = UINT64_MAX;
  std::optional<Duration> every_;
  std::optional<Duration> idle_;
  bool with_commits_ = false;
};

inline constexpr Duration default_rotate_every = std::chrono::minutes(5);

}  // namespace outfall
