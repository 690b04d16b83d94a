#include "cli/progress.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "base/times.h"
#include "cli/output.h"

namespace outfall::cli {
namespace {

std::string show_speed(std::uint64_t bytes, Duration elapsed) {
  const double seconds = static_cast<double>(std::max(elapsed, Duration(1)).count()) / 1000;
  return show_size(static_cast<std::uint64_t>(static_cast<double>(bytes) / seconds)) + "/s";
}

}  // namespace

std::string progress_line(const Progress& progress, Duration elapsed, std::size_t columns) {
  std::string line = fmt::format("{}  {}  {}", count_of(progress.records_read, "record"),
                                 show_size(progress.bytes_read), show_speed(progress.bytes_read, elapsed));
  if (progress.work_total == 0) {
    line += fmt::format("  {} committed  {}", show_count(progress.records), show_duration(elapsed));
  } else {
    const double share =
        std::min(1.0, static_cast<double>(progress.work_done) / static_cast<double>(progress.work_total));
    // The figures take up to 62 columns, and a bar that changed its width would flicker.
    const std::size_t width = std::clamp<std::size_t>(columns, 74, 104) - 64;
    const std::string filled(static_cast<std::size_t>(share * static_cast<double>(width)), '=');
    line = fmt::format("[{:<{}}] {:3}%  {}", filled, width, static_cast<int>(share * 100), line);
    if (share >= 0.01 && share < 1) {
      const auto left = std::chrono::duration_cast<Duration>(elapsed * ((1 - share) / share));
      line += fmt::format("  {} left", show_duration(left));
    }
  }
  // A line that wraps cannot be wiped.
  return line.substr(0, columns - 1);
}

std::vector<std::string> summary_lines(const Progress& progress, Duration elapsed,
                                       std::string_view rejected_url) {
  std::uint64_t left_out = progress.rejected;
  for (const auto& [what, count] : progress.counts) left_out += what.ends_with(" skipped") ? count : 0;
  // Several sinks may leave out the same record.
  const std::uint64_t landed = progress.records - std::min(progress.records, left_out);
  std::vector<std::string> lines;
  if (progress.records == 0 && progress.rejected == 0) {
    lines.push_back(fmt::format("Nothing new landed ({}).", show_duration(elapsed)));
  } else {
    lines.push_back(fmt::format("Landed {} in {}: {} read at {}, {} stored in {}.",
                                count_of(landed, "record"), show_duration(elapsed),
                                show_size(progress.bytes_read), show_speed(progress.bytes_read, elapsed),
                                show_size(progress.stored_bytes), count_of(progress.files, "file")));
  }
  for (const auto& [what, count] : progress.counts) {
    lines.push_back(fmt::format("  {}: {}", what, show_count(count)));
  }
  if (progress.rejected > 0) {
    lines.push_back(fmt::format("Rejected {}, kept with the reasons in {}",
                                count_of(progress.rejected, "record"), rejected_url));
  }
  if (progress.failures > 0) {
    lines.push_back(fmt::format("Part of the source was not read: see {} above.",
                                count_of(progress.failures, "warning")));
  }
  return lines;
}

}  // namespace outfall::cli
