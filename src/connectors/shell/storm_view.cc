#include "connectors/shell/storm_view.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <numeric>

namespace outfall::shell {
namespace {

using Json = nlohmann::json;

constexpr const char* tick_key = "topology.tick.tuple.freq.secs";

std::string text_of(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

Json seconds(Duration time) {
  return time.count() % 1000 == 0 ? Json(time.count() / 1000)
                                  : Json(static_cast<double>(time.count()) / 1000);
}

// Settings are text. One becomes a number or a switch only if that is written in just the same way.
Json to_json(const Setting& setting) {
  if (setting.kind == Setting::Kind::absent) return nullptr;
  if (setting.kind == Setting::Kind::text) {
    Json literal = Json::parse(setting.value, nullptr, false);
    if ((literal.is_number() || literal.is_boolean()) && literal.dump() == setting.value) return literal;
    return setting.value;
  }
  Json json = setting.kind == Setting::Kind::list ? Json::array() : Json::object();
  for (const Setting& item : setting.items)
    (json.is_array() ? json.emplace_back() : json[item.key]) = to_json(item);
  return json;
}

Duration read_tick(const TaskContext& context) {
  const Setting& period = context.config()[tick_key];
  if (!period || context.info().tick > Duration::zero()) return context.info().tick;
  return Setting::of_text(tick_key, period.text() + "s", period.where).duration();
}

Json make_conf(const TaskContext& context, Duration timeout, Duration tick) {
  const TaskInfo& info = context.info();
  Json conf = {{"topology.debug", false}, {"topology.workers", 1}};
  conf.update(to_json(context.config()));
  conf["topology.name"] = context.config()["topology.name"].value;
  conf["topology.message.timeout.secs"] = seconds(info.message_timeout);
  conf["topology.subprocess.timeout.secs"] = seconds(timeout);
  conf["topology.max.spout.pending"] = info.max_pending > 0 ? Json(info.max_pending) : Json();
  conf[tick_key] = tick > Duration::zero() ? seconds(tick) : Json();
  return conf;
}

Json describe_grouping(const Input& input) {
  constexpr std::array names{"SHUFFLE", "FIELDS", "FIELDS", "ALL", "DIRECT", "LOCAL_OR_SHUFFLE"};
  const auto index = static_cast<std::size_t>(input.grouping);
  Json grouping = {{"type", index < names.size() ? names.at(index) : "CUSTOM_SERIALIZED"}};
  // To Storm, a global grouping is one by no fields.
  if (grouping["type"] == "FIELDS") grouping["fields"] = input.fields;
  return grouping;
}

// Programs take the record from the first place.
std::vector<std::size_t> field_order(const Stream& stream) {
  std::vector<std::size_t> order(stream.fields.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_partition(order, [&](std::size_t field) {
    return stream.fields[field] == (stream.raw ? "value" : whole_record_field);
  });
  return order;
}

// Python refuses a field whose name starts with an underscore.
Json field_names(const Stream& stream) {
  std::string whole = "record";
  while (std::ranges::count(stream.fields, whole) > 0) whole += '_';
  Json names = Json::array();
  for (const std::size_t field : field_order(stream))
    names.push_back(stream.fields[field] == whole_record_field ? whole : stream.fields[field]);
  return names;
}

}  // namespace

StormView::StormView(const TaskContext& context, Duration timeout)
    : tick_(read_tick(context)), conf_(text_of(make_conf(context, timeout, tick_))) {
  const std::string& name = context.info().component;
  std::map<std::string, const ComponentInfo*> components;
  for (const ComponentInfo& component : context.components()) components[component.name] = &component;

  Json json = {{"componentid", name}, {"streams", Json::array()}};
  for (const char* key : {"stream->outputfields", "stream->target->grouping", "source->stream->grouping",
                          "source->stream->fields"}) {
    json[key] = Json::object();
  }
  std::map<std::string, Tasks> tasks;
  for (int id = 1; const auto& [other, component] : components) {
    tasks[other] = {id, component->tasks};
    for (int i = 0; i < component->tasks; ++i) json["task->component"][std::to_string(id++)] = other;
  }
  json["taskid"] = task_id_ = tasks[name].first + context.info().index;

  for (const Input& input : components[name]->inputs) {
    const Stream& stream = *std::ranges::find(components[input.from]->streams, input.stream, &Stream::name);
    json["source->stream->grouping"][input.from][input.stream] = describe_grouping(input);
    json["source->stream->fields"][input.from][input.stream] = field_names(stream);
    incoming_.push_back({input.from, input.stream, field_order(stream),
                         fmt::format(R"(","comp":{},"stream":{},"task":{},"tuple":[)", text_of(input.from),
                                     text_of(input.stream), tasks[input.from].first)});
  }

  for (const Stream& stream : components[name]->streams) {
    json["streams"].push_back(stream.name);
    json["stream->outputfields"][stream.name] = stream.fields;
  }
  std::map<std::string, std::vector<int>> certain;
  for (const auto& [reader, component] : components) {
    for (const Input& input : component->inputs) {
      if (input.from != name) continue;
      json["stream->target->grouping"][input.stream][reader] = describe_grouping(input);
      outgoing_[input.stream].readers.push_back(tasks[reader]);
      std::vector<int>& ids = certain[input.stream];
      const bool to_first =
          input.grouping == Grouping::global || (component->tasks == 1 && input.grouping != Grouping::custom);
      const int count = input.grouping == Grouping::all ? component->tasks : static_cast<int>(to_first);
      for (int i = 0; i < count; ++i) ids.push_back(tasks[reader].first + i);
    }
  }
  for (const auto& [stream, ids] : certain)
    outgoing_[stream].certain_ids = text_of(ids).append(end_of_message);

  context_ = text_of(json);
  tick_message_ = fmt::format(R"({{"id":"-1","comp":"__system","stream":"__tick","task":-1,"tuple":[{}]}}{})",
                              text_of(seconds(tick_)), end_of_message);
}

std::string StormView::handshake(std::string_view pid_directory) const {
  return fmt::format(R"({{"conf":{},"pidDir":{},"context":{}}}{})", conf_, text_of(pid_directory), context_,
                     end_of_message);
}

std::string_view StormView::heartbeat_message() {
  return R"({"id":"-2","comp":"__system","stream":"__heartbeat","task":-1,"tuple":[]})"
         "\nend\n";
}

void StormView::append_tuple(std::int64_t id, const Tuple& tuple, Buffer& out) const {
  const Stream& stream = tuple.stream();
  const Incoming& from = *std::ranges::find_if(incoming_, [&](const Incoming& candidate) {
    return candidate.component == stream.component && candidate.stream == stream.name;
  });
  out.append(R"({"id":")");
  Value(id).append_text(out);
  out.append(from.lead);
  for (const std::size_t field : from.order) {
    if (field != from.order.front()) out.push_back(',');
    try {
      append_value(tuple[field], out);
    } catch (const Failure& failure) {
      throw Failure(fmt::format("'{}' cannot go to a shell bolt: {}", stream.fields[field], failure.what()));
    }
  }
  out.append("]}");
  out.append(end_of_message);
}

std::string_view StormView::task_ids(const Message& emit) const {
  const auto stream = outgoing_.find(emit.stream);
  return stream == outgoing_.end() ? std::string_view("[]\nend\n") : stream->second.certain_ids;
}

To StormView::destination(const Message& emit) const {
  if (!emit.task) return {emit.stream};
  const auto stream = outgoing_.find(emit.stream);
  if (stream == outgoing_.end()) return {emit.stream, 0};
  for (const Tasks& tasks : stream->second.readers) {
    if (*emit.task >= tasks.first && *emit.task < tasks.first + tasks.count)
      return {emit.stream, static_cast<int>(*emit.task - tasks.first)};
  }
  throw Fault(fmt::format("emitted to task {}, which does not read stream '{}'", *emit.task, emit.stream));
}

}  // namespace outfall::shell
