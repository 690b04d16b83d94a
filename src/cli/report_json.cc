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

// A file's name may be any bytes.
std::string dump(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

// An object, up to where the items of its last member, an empty list, belong.
std::string opening(const Json& json, int indent) {
  const std::string text = dump(json, indent);
  return text.substr(0, text.rfind(']'));
}

Json split_json(const std::string& name, const SplitReport& split) {
  return {{"name", name},
          {"position", split.position ? Json(split.position->offset) : Json()},
          {"time", time_json(split.position ? split.position->time_ms : 0)},
          {"lag", lag_json(split.lag)},
          {"holder", split.holder.empty() ? Json() : Json(split.holder)}};
}

Json spout_json(const std::string& name, const SpoutReport& spout) {
  Json sources = Json::array();
  for (const Address& address : spout.addresses) {
    Json& source = sources.emplace_back(Json{{"type", address.type}});
    for (const auto& [key, value] : address.options) source[key] = log::redact(value);
  }
  return {{"name", name},
          {"sources", std::move(sources)},
          {"lag", lag_json(spout.lag())},
          {"lag_error", spout.lag_error.empty() ? Json() : Json(log::redact(spout.lag_error))},
          {"splits", Json::array()}};
}

}  // namespace

std::string report_json(const Report& report) {
  std::string text;
  write_report_json(report, [&](std::string_view piece) { text += piece; });
  return text;
}

void write_report_json(const Report& report, const std::function<void(std::string_view piece)>& write) {
  constexpr std::size_t piece_size = 64 << 10;
  const std::map<std::string, SpoutReport> shares = report.shares();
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
                               {"heartbeat", time_json(worker.heartbeat_ms)},
                               {"splits", shares.at(worker.run).splits.size()},
                               {"lag", lag_json(shares.at(worker.run).lag())}});
  }
  std::string text = opening(json, 2);
  const auto add_item = [&](std::string_view indent, const std::string& item) {
    text.append(text.ends_with('[') ? "\n" : ",\n").append(indent);
    if (text.size() >= piece_size) write(std::exchange(text, {}));
    text += item;
  };
  for (const auto& [name, spout] : report.spouts) {
    add_item("    ", opening(spout_json(name, spout), -1));
    spout.for_each([&](const std::string& split_name, const SplitReport& split) {
      add_item("      ", dump(split_json(split_name, split), -1));
    });
    text += "]}";
  }
  write(text + "]\n}\n");
}

}  // namespace outfall::cli
