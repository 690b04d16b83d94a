#include <nlohmann/json.hpp>

#include "base/times.h"
#include "cli/report.h"
#include "outfall/log.h"

namespace outfall::cli {
namespace {

using Json = nlohmann::ordered_json;

Json time_json(std::int64_t time_ms) { return time_ms == 0 ? Json() : Json(show_time(time_ms)); }

Json lag_json(const std::optional<Lag>& lag) {
  if (!lag) return {};
  return {{"records", lag->records}, {"seconds", static_cast<double>(lag->time_ms) / 1000}};
}

Json spout_json(const std::string& name, const SpoutReport& spout) {
  Json sources = Json::array();
  for (const Address& address : spout.addresses) {
    Json& source = sources.emplace_back(Json{{"type", address.type}});
    for (const auto& [key, value] : address.options) source[key] = log::redact(value);
  }
  Json splits = Json::array();
  for (const auto& [split_name, split] : spout.splits) {
    splits.push_back({{"name", split_name},
                      {"position", split.position ? Json(split.position->offset) : Json()},
                      {"time", time_json(split.position ? split.position->time_ms : 0)},
                      {"lag", lag_json(split.lag)}});
  }
  return {{"name", name},
          {"sources", std::move(sources)},
          {"lag", lag_json(spout.lag())},
          {"lag_error", spout.lag_error.empty() ? Json() : Json(log::redact(spout.lag_error))},
          {"splits", std::move(splits)}};
}

}  // namespace

std::string report_json(const Report& report) {
  const auto& [state, workers, error] = report.status;
  Json json{{"state", log::redact(report.url)},
            {"records", state.records},
            {"rejected", state.rejected},
            {"seeks", state.seeks},
            {"last_commit", time_json(state.last_commit_ms)},
            {"last_error", nullptr},
            {"workers", Json::array()},
            {"spouts", Json::array()}};
  if (error) {
    json["last_error"] = {
        {"time", time_json(error->time_ms)}, {"host", error->host}, {"message", log::redact(error->message)}};
  }
  for (const Worker& worker : workers) {
    json["workers"].push_back({{"run", worker.run},
                               {"host", worker.record.host},
                               {"pid", worker.record.pid},
                               {"alive", worker.alive},
                               {"started", time_json(worker.record.started_ms)},
                               {"heartbeat", time_json(worker.heartbeat_ms)}});
  }
  for (const auto& [name, spout] : report.spouts) json["spouts"].push_back(spout_json(name, spout));
  // A file's name may be any bytes.
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace outfall::cli
