#include "monitor/status_json.h"

#include <fmt/core.h>

#include <array>

#include "base/json_string.h"
#include "base/log_history.h"
#include "base/text.h"
#include "monitor/health.h"
#include "monitor/verdict.h"
#include "outfall/log.h"

namespace outfall::monitor {
namespace {

// Every text on the page passes through here.
std::string text_json(std::string_view text) { return json_string(log::redact(text)); }

std::string list_json(const auto& items, const auto& to_json) {
  std::vector<std::string> pieces;
  pieces.reserve(items.size());
  for (const auto& item : items) pieces.push_back(to_json(item));
  return '[' + join(pieces, ",") + ']';
}

std::string lag_json(const SourceLag& lag) {
  const auto split_json = [](const auto& split) {
    return fmt::format(R"({{"name":{},"records":{},"age_ms":{}}})", text_json(split.first),
                       split.second.records, split.second.time_ms);
  };
  const auto point_json = [](const SourceLag::Point& point) {
    return fmt::format("[{},{},{}]", point.time_ms, point.records, point.unread);
  };
  return fmt::format(
      R"({{"total":{},"error":{},"splits":{},"history":{}}})",
      lag.total ? fmt::format(R"({{"records":{},"age_ms":{}}})", lag.total->records, lag.total->time_ms)
                : "null",
      text_json(lag.error), list_json(lag.worst_splits, split_json), list_json(lag.history, point_json));
}

std::string component_json(const Component& component, int cores) {
  constexpr std::array kinds{"spout", "bolt", "file sink", "sink"};
  const auto share = [&](Doing doing) { return component.share(doing, cores); };
  const Usage& usage = component.usage;
  return fmt::format(
      R"({{"name":{},"kind":"{}","place":{},"tasks":{},"inputs":{},"rate":{:.2f},"retries":{},"rejects":{},)"
      R"("shares":{{"working":{:.3f},"waiting":{:.3f},"held_up":{:.3f}}},)"
      R"("threads":{{"compressing":{:.2f},"writing":{:.2f}}},"lag":{}}})",
      text_json(component.name), kinds.at(static_cast<std::size_t>(component.kind)),
      text_json(component.place), component.tasks, list_json(component.inputs, text_json), usage.rate,
      component.retries, component.rejects, share(Doing::working) + share(Doing::parsing),
      share(Doing::waiting), share(Doing::held_up), usage.threads[Doing::compressing],
      usage.threads[Doing::writing], lag_json(component.lag));
}

std::string verdict_json(const Verdict& verdict) {
  constexpr std::array levels{"good", "busy", "behind", "bad"};
  return fmt::format(R"({{"level":"{}","text":{},"advice":{},"bottleneck":{}}})",
                     levels.at(static_cast<std::size_t>(verdict.level)), text_json(verdict.text),
                     text_json(verdict.advice), text_json(verdict.bottleneck));
}

std::string figures_json(const Snapshot& snapshot) {
  const Progress& progress = snapshot.progress;
  return fmt::format(
      R"({{"record_rate":{:.2f},"byte_rate":{:.0f},"records":{},"uncommitted":{},"rejected":{},"files":{},)"
      R"("stored_bytes":{},"last_commit_ms":{},"commit_every_ms":{},"replays":{},"memory":{},"memory_limit":{}}})",
      snapshot.record_rate(), snapshot.byte_rate, progress.records,
      count_uncommitted(progress, snapshot.vitals), progress.rejected, progress.files, progress.stored_bytes,
      snapshot.vitals.last_commit_ms, snapshot.commit_every.count(), snapshot.vitals.restarts,
      snapshot.process.resident_bytes, snapshot.memory_limit);
}

std::string file_json(const Vitals::File& file) {
  return fmt::format(R"({{"time_ms":{},"sink":{},"name":{},"records":{},"bytes":{}}})", file.time_ms,
                     text_json(file.output.sink), text_json(file.output.name), file.output.records,
                     file.output.length);
}

std::string reject_json(const Vitals::Reject& reject) {
  return fmt::format(R"({{"time_ms":{},"component":{},"reason":{},"place":{},"record":{}}})", reject.time_ms,
                     text_json(reject.component), text_json(reject.reason), text_json(reject.place),
                     text_json(reject.record));
}

std::string warning_json(const log::Warning& warning) {
  return fmt::format(R"({{"time_ms":{},"message":{},"repeats":{}}})", warning.time_ms,
                     text_json(warning.message), warning.repeats);
}

std::string rate_json(const RatePoint& point) {
  return fmt::format("[{},{:.1f}]", point.time_ms, point.records);
}

}  // namespace

std::string status_json(const Snapshot& snapshot) {
  return fmt::format(
      R"({{"topology":{},"host":{},"started_ms":{},"time_ms":{},"healthy":{},"verdict":{},"figures":{},)"
      R"("components":{},"rates":{},"files":{},"rejects":{},"errors":{}}})",
      text_json(snapshot.topology), text_json(snapshot.host), snapshot.started_ms, snapshot.time_ms,
      !find_stall(snapshot), verdict_json(judge(snapshot)), figures_json(snapshot),
      list_json(snapshot.components,
                [&](const Component& component) { return component_json(component, snapshot.cores); }),
      list_json(snapshot.rates, rate_json), list_json(snapshot.vitals.files, file_json),
      list_json(snapshot.vitals.rejects, reject_json), list_json(log::recent_warnings(), warning_json));
}

}  // namespace outfall::monitor
