#pragma once

#include <cctz/time_zone.h>

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "format/template.h"

namespace outfall {

// In bytes, of one file or directory, in HDFS and on local disks.
inline constexpr std::size_t longest_name = 255;

// The `time_zone` among a sink's options.
[[nodiscard]] cctz::time_zone zone_of(const Setting& sink);

// Text with {variables} and time escapes, for a partition or a file name.
struct PathTemplate : Template {
  cctz::time_zone zone;
  // Times are rounded down to a multiple of this within their minute, hour or day in that zone.
  std::chrono::seconds round{1};

  // Refuses what would not make a visible, relative path that HDFS takes.
  PathTemplate(const Setting& setting, std::string_view text, cctz::time_zone zone);

  [[nodiscard]] bool has(std::string_view variable) const;
  // `texts` with their time escapes filled in.
  [[nodiscard]] std::vector<std::string> texts_at(std::int64_t time_ms) const;
  // `texts_at` stays the same from one multiple of this to the next.
  [[nodiscard]] std::int64_t granule_ms() const;
  // When `texts_at` moves on from what it is at that time. Empty if it never does.
  [[nodiscard]] std::optional<std::int64_t> end_ms(std::int64_t time_ms) const;
};

}  // namespace outfall
