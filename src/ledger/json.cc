#include "ledger/json.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "base/fail.h"
#include "base/text.h"

namespace outfall {
namespace {

using Json = nlohmann::json;

constexpr int format_version = 1;
constexpr std::array<std::string_view, 4> kind_names{"commit", "start", "reserve", "seek"};

// Each type's stored members, listed once for both directions.
template <class Visit>
void members(Position& p, Visit visit) {
  visit("offset", p.offset), visit("detail", p.detail), visit("time_ms", p.time_ms);
}
template <class Visit>
void members(Range& r, Visit visit) {
  visit("source", r.source), visit("split", r.split), visit("from", r.from), visit("to", r.to);
}
template <class Visit>
void members(Endpoint& e, Visit visit) {
  visit("name", e.name), visit("type", e.address.type), visit("options", e.address.options);
}
template <class Visit>
void members(Output& o, Visit visit) {
  visit("sink", o.sink), visit("staged", o.staged), visit("name", o.name), visit("length", o.length);
  visit("crc32c", o.crc32c), visit("records", o.records), visit("open", o.open), visit("visible", o.visible);
}
template <class Visit>
void members(Entry& e, Visit visit) {
  visit("kind", e.kind), visit("run", e.run), visit("serial", e.serial), visit("time_ms", e.time_ms);
  visit("ranges", e.ranges), visit("outputs", e.outputs), visit("sources", e.sources);
  visit("records", e.records), visit("rejected", e.rejected), visit("batch", e.batch);
}
template <class Visit>
void members(LedgerState& s, Visit visit) {
  visit("number", s.number), visit("positions", s.positions), visit("sources", s.sources);
  visit("unfinished", s.unfinished), visit("records", s.records), visit("rejected", s.rejected);
  visit("seeks", s.seeks), visit("last_batch", s.last_batch), visit("last_commit_ms", s.last_commit_ms);
}
template <class Visit>
void members(RunRecord& r, Visit visit) {
  visit("host", r.host), visit("pid", r.pid), visit("started_ms", r.started_ms), visit("sinks", r.sinks);
}
template <class Visit>
void members(Note& n, Visit visit) {
  visit("sink", n.sink), visit("staged", n.staged), visit("text", n.text);
}
template <class Visit>
void members(LastError& e, Visit visit) {
  visit("time_ms", e.time_ms), visit("host", e.host), visit("message", e.message);
}

template <class T>
concept Optional = requires(T value) { value.has_value(); };
template <class T>
concept Map = requires { typename T::mapped_type; };
template <class T>
concept List = requires(T value) { value.emplace_back(); };

// Names may be any bytes, which JSON text may not. So a map is a list of pairs, and text that is not
// UTF-8 is a list of its bytes.
template <class T>
Json write(const T& value) {
  Json json = Json::array();
  if constexpr (std::is_arithmetic_v<T>) {
    json = value;
  } else if constexpr (std::is_same_v<T, Entry::Kind>) {
    json = kind_names.at(static_cast<std::size_t>(value));
  } else if constexpr (std::is_same_v<T, std::string>) {
    json = is_utf8(value) ? Json(value) : Json(std::vector<std::uint8_t>(value.begin(), value.end()));
  } else if constexpr (Optional<T>) {
    json = value ? write(*value) : Json();
  } else if constexpr (Map<T>) {
    for (const auto& [key, item] : value) json.push_back(Json::array({write(key), write(item)}));
  } else if constexpr (List<T>) {
    for (const auto& item : value) json.push_back(write(item));
  } else {
    json = Json::object();
    members(const_cast<T&>(value), [&](const char* name, const auto& member) { json[name] = write(member); });
  }
  return json;
}

template <class T>
void read(const Json& json, T& value) {
  if constexpr (std::is_arithmetic_v<T>) {
    json.get_to(value);
  } else if constexpr (std::is_same_v<T, Entry::Kind>) {
    const auto* name = std::ranges::find(kind_names, json.get<std::string>());
    if (name == kind_names.end()) throw std::runtime_error("unknown kind of entry");
    value = static_cast<T>(name - kind_names.begin());
  } else if constexpr (std::is_same_v<T, std::string>) {
    if (!json.is_array()) return void(json.get_to(value));
    for (const Json& byte : json) value += static_cast<char>(byte.get<int>());
  } else if constexpr (Optional<T>) {
    if (!json.is_null()) read(json, value.emplace());
  } else if constexpr (Map<T>) {
    for (const Json& pair : json.get_ref<const Json::array_t&>()) {
      std::string key;
      read(pair.at(0), key);
      read(pair.at(1), value[key]);
    }
  } else if constexpr (List<T>) {
    for (const Json& item : json.get_ref<const Json::array_t&>()) read(item, value.emplace_back());
  } else {
    members(value, [&](const char* name, auto& member) { read(json.at(name), member); });
  }
}

}  // namespace

template <class Document>
std::string encode(const Document& document) {
  Json json = write(document);
  json["version"] = format_version;
  return json.dump() + '\n';
}

template <class Document>
Document decode(std::string_view json, std::string_view url) {
  int version = 0;
  try {
    const Json parsed = Json::parse(json);
    version = parsed.at("version").get<int>();
    if (version == format_version) {
      Document document;
      read(parsed, document);
      return document;
    }
  } catch (const std::exception& error) {
    fail(Error::Kind::failed, "{} is damaged ({}); restore it from a backup", url, error.what());
  }
  fail(Error::Kind::failed, "{} has format version {}, and this release reads version {}; upgrade Outfall",
       url, version, format_version);
}

template std::string encode(const Entry&);
template std::string encode(const LedgerState&);
template std::string encode(const RunRecord&);
template std::string encode(const Note&);
template std::string encode(const LastError&);
template Entry decode(std::string_view, std::string_view);
template LedgerState decode(std::string_view, std::string_view);
template RunRecord decode(std::string_view, std::string_view);
template Note decode(std::string_view, std::string_view);
template LastError decode(std::string_view, std::string_view);

}  // namespace outfall
