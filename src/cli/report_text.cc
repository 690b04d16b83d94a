#include <fmt/core.h>

#include <algorithm>
#include <array>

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

std::string show_worker(const Worker& worker) {
  return fmt::format("{} pid {}", worker.record.host, worker.record.pid);
}

struct ShownSplits {
  std::vector<std::pair<std::string, SplitReport>> rows;
  std::size_t total = 0;
};

// If there are too many, those furthest behind, then those being read, then those read last.
ShownSplits choose_splits(const SpoutReport& spout, std::size_t most) {
  const auto rank = [](const SplitReport& split) {
    return std::tuple(split.lag ? split.lag->records : 0, !split.holder.empty(),
                      split.position ? split.position->time_ms : 0);
  };
  ShownSplits shown;
  const auto keep_best = [&] {
    std::ranges::stable_sort(shown.rows, std::greater(), [&](const auto& row) { return rank(row.second); });
    shown.rows.resize(most);
  };
  spout.for_each([&](const std::string& name, const SplitReport& split) {
    if (++shown.total > 2 * most && rank(split) <= rank(shown.rows[most - 1].second)) return;
    shown.rows.emplace_back(name, split);
    if (shown.rows.size() == 2 * most) keep_best();
  });
  if (shown.total > most) keep_best();
  return shown;
}

std::string split_table(const ShownSplits& shown, bool has_lag, const std::vector<Worker>& workers) {
  std::vector<std::array<std::string, 4>> lines{{"SPLIT", "POSITION", has_lag ? "LAG" : "", ""}};
  for (const auto& [name, split] : shown.rows) {
    const auto holder = std::ranges::find(workers, split.holder, &Worker::run);
    if (holder != workers.end()) lines.front()[3] = "WORKER";
    lines.push_back({printable(name), split.position ? show_count(split.position->offset) : "not started",
                     split.lag ? show_lag(*split.lag) : "",
                     holder == workers.end() ? "" : printable(show_worker(*holder))});
  }
  const auto width = [&](std::size_t column) {
    return std::ranges::max(lines, {}, [&](const auto& line) { return line[column].size(); })[column].size();
  };
  const std::size_t name_width = width(0);
  const std::size_t lag_width = width(2);
  std::string table;
  for (const auto& [name, position, lag, holder] : lines) {
    table += fmt::format("  {:<{}}  {:>15}  {:<{}}  {}", name, name_width, position, lag, lag_width, holder);
    table.erase(table.find_last_not_of(' ') + 1).push_back('\n');
  }
  if (shown.total > shown.rows.size())
    table += fmt::format("  and {} more, which --json lists\n", show_count(shown.total - shown.rows.size()));
  return table;
}

std::string spout_text(const std::string& name, const SpoutReport& spout,
                       const std::vector<Worker>& workers) {
  const ShownSplits shown = choose_splits(spout, max_rows);
  std::string text = field("Spout", fmt::format("{}, {}", name, count_of(shown.total, "split")));
  for (const Address& address : spout.addresses) text += field("Source", show_address(address));
  if (const auto lag = spout.lag()) text += field("Lag", show_lag(*lag));
  if (!spout.lag_error.empty()) text += field("Lag", "unknown: " + spout.lag_error);
  return shown.total == 0 ? text : text + split_table(shown, spout.lag().has_value(), workers);
}

std::string worker_text(const Worker& worker, const SpoutReport& share, std::int64_t now) {
  if (!worker.alive) return show_worker(worker) + ", dead; the next run clears up after it";
  std::string text =
      fmt::format("{}, running since {}; holds {}", show_worker(worker),
                  show_moment(worker.record.started_ms, now), count_of(share.splits.size(), "split"));
  if (const auto lag = share.lag()) text += "; lag " + show_lag(*lag);
  return text;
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
  const std::map<std::string, SpoutReport> shares = report.shares();
  for (const Worker& worker : workers)
    text += field("Worker", worker_text(worker, shares.at(worker.run), report.time_ms));
  for (const auto& [name, spout] : report.spouts) text += '\n' + spout_text(name, spout, workers);
  return text;
}

}  // namespace outfall::cli
