#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "base/times.h"
#include "cli/output.h"
#include "cli/report.h"
#include "config/topology_file.h"

namespace outfall::cli {
namespace {

constexpr std::size_t max_rows = 16;

std::string field(std::string_view label, std::string_view text) {
  return fmt::format("{:<13}{}\n", label, printable(text));
}

std::string show_moment(std::int64_t time_ms, std::int64_t now) {
  return fmt::format("{} ({} ago)", show_time(time_ms),
                     show_duration(Duration(std::max<std::int64_t>(0, now - time_ms))));
}

std::string show_lag(const Lag& lag) {
  if (lag.records <= 0) return "none";
  return fmt::format("{}, {}", count_of(lag.records, "record"), show_duration(Duration(lag.time_ms)));
}

std::string show_address(const Address& address) {
  std::string text = address.type;
  for (const auto& [key, value] : address.options) text += fmt::format(" {}={}", key, value);
  return text;
}

// If there are too many, those furthest behind and then those read last.
std::string split_table(const SpoutReport& spout) {
  using Row = const std::pair<const std::string, SplitReport>*;
  std::vector<Row> rows;
  rows.reserve(spout.splits.size());
  for (const auto& split : spout.splits) rows.push_back(&split);
  if (rows.size() > max_rows) {
    std::ranges::stable_sort(rows, std::greater(), [](Row row) {
      const auto& [position, lag] = row->second;
      return std::pair(lag ? lag->records : 0, position ? position->time_ms : 0);
    });
    rows.resize(max_rows);
  }

  std::size_t width = 5;
  for (const Row row : rows) width = std::max(width, printable(row->first).size());
  const auto line = [&](std::string_view name, std::string_view offset, std::string_view lag) {
    return fmt::format("  {:<{}}  {:>15}{}{}\n", printable(name), width, offset, lag.empty() ? "" : "  ",
                       lag);
  };
  std::string table = line("SPLIT", "POSITION", spout.lag() ? "LAG" : "");
  for (const Row row : rows) {
    const auto& [position, lag] = row->second;
    table +=
        line(row->first, position ? show_count(position->offset) : "not started", lag ? show_lag(*lag) : "");
  }
  if (spout.splits.size() > rows.size()) {
    table +=
        fmt::format("  and {} more, which --json lists\n", show_count(spout.splits.size() - rows.size()));
  }
  return table;
}

std::string spout_text(const std::string& name, const SpoutReport& spout) {
  std::string text = field("Spout", fmt::format("{}, {}", name, count_of(spout.splits.size(), "split")));
  for (const Address& address : spout.addresses) text += field("Source", show_address(address));
  if (const auto lag = spout.lag()) text += field("Lag", show_lag(*lag));
  if (!spout.lag_error.empty()) text += field("Lag", "unknown: " + spout.lag_error);
  return spout.splits.empty() ? text : text + split_table(spout);
}

}  // namespace

std::string report_text(const Report& report) {
  const auto& [state, workers, error] = report.status;
  std::string text = field("State", report.url);
  text += field("Committed", count_of(state.records, "record"));
  text += field("Rejected", state.rejected == 0 ? "none"
                                                : fmt::format("{}, in {}", count_of(state.rejected, "record"),
                                                              rejected_url(report.url)));
  if (state.seeks > 0) text += field("Seeks", show_count(state.seeks));
  text += field("Last commit",
                state.last_commit_ms == 0 ? "none" : show_moment(state.last_commit_ms, report.time_ms));
  text += field("Last error", error ? fmt::format("{} on {}: {}", show_moment(error->time_ms, report.time_ms),
                                                  error->host, error->message)
                                    : "none");
  if (workers.empty()) text += field("Workers", "none");
  for (const Worker& worker : workers) {
    text += field(
        "Worker",
        fmt::format("{} pid {}, {}", worker.record.host, worker.record.pid,
                    worker.alive ? "running since " + show_moment(worker.record.started_ms, report.time_ms)
                                 : "dead; the next run clears up after it"));
  }
  for (const auto& [name, spout] : report.spouts) text += '\n' + spout_text(name, spout);
  return text;
}

}  // namespace outfall::cli
