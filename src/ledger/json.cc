#include "ledger/json.h"

#include <simdjson.h>

#include <algorithm>
#include <array>

#include "base/fail.h"
#include "base/text.h"

namespace outfall {
namespace {

using Json = simdjson::dom::element;

constexpr int format_version = 3;
constexpr std::array<std::string_view, 6> kind_names{"commit", "start",   "reserve",
                                                     "seek",   "refusal", "complete"};

// Each type's stored members, listed once for both directions. A number is the version that added the member,
// which keeps its default in older documents.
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
void members(Passage& p, Visit visit) {
  visit("splits", p.splits), visit("partitions", p.partitions);
}
template <class Visit>
void members(Completion& c, Visit visit) {
  visit("sink", c.sink), visit("as_of", c.as_of), visit("partitions", c.partitions);
}
template <class Visit>
void members(Whereabouts& w, Visit visit) {
  visit("directories", w.directories), visit("user", w.user);
}
template <class Visit>
void members(Turn& t, Visit visit) {
  visit("number", t.number), visit("after", t.after), visit("run", t.run), visit("output", t.output);
}
template <class Visit>
void members(SinkClock::Reached& r, Visit visit) {
  visit("time_ms", r.time_ms), visit("seen_ms", r.seen_ms);
}
template <class Visit>
void members(SinkClock::Unmarked& u, Visit visit) {
  visit("end_ms", u.end_ms), visit("number", u.number);
}
template <class Visit>
void members(SinkClock& c, Visit visit) {
  visit("splits", c.splits), visit("partitions", c.partitions);
  visit("completed_until_ms", c.completed_until_ms);
}
template <class Visit>
void members(Entry& e, Visit visit) {
  visit("kind", e.kind), visit("run", e.run), visit("serial", e.serial), visit("time_ms", e.time_ms);
  visit("ranges", e.ranges), visit("outputs", e.outputs), visit("sources", e.sources);
  visit("records", e.records), visit("rejected", e.rejected), visit("batch", e.batch);
  visit("passages", e.passages, 2), visit("completion", e.completion, 2);
  visit("whereabouts", e.whereabouts, 2);
}
template <class Visit>
void members(SegmentLabel& s, Visit visit) {
  visit("first", s.first), visit("last", s.last), visit("crc32c", s.crc32c);
}
template <class Visit>
void members(Holdings& h, Visit visit) {
  visit("splits", h.splits);
}
template <class Visit>
void members(LedgerState& s, Visit visit) {
  visit("number", s.number), visit("positions", s.positions), visit("sources", s.sources);
  visit("unfinished", s.unfinished), visit("records", s.records), visit("rejected", s.rejected);
  visit("seeks", s.seeks), visit("last_batch", s.last_batch), visit("last_commit_ms", s.last_commit_ms);
  visit("turns", s.turns, 2), visit("last_turns", s.last_turns, 2), visit("clocks", s.clocks, 2);
  visit("segments", s.segments, 3);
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
concept Pair = requires(T value) { value.second; };
template <class T>
concept List = requires(T value) { value.emplace_back(); };

// Puts a bracket in place of the comma after the last item.
void close(char bracket, Buffer& out) {
  if (out.view().ends_with(',')) out.resize(out.size() - 1);
  out.push_back(bracket);
}

// Appends the value and a comma. It builds no tree, which would take ten times the memory of a snapshot.
// Names may be any bytes, which JSON text may not. So a map is a list of pairs, and text that is not
// UTF-8 is a list of its bytes.
template <class T>
void write(const T& value, Buffer& out) {
  if constexpr (std::is_arithmetic_v<T>) {
    Value(value).append_json(out);
  } else if constexpr (std::is_same_v<T, Entry::Kind>) {
    Value(kind_names.at(static_cast<std::size_t>(value))).append_json(out);
  } else if constexpr (std::is_same_v<T, std::string>) {
    if (!is_utf8(value)) return write(std::vector<std::uint8_t>(value.begin(), value.end()), out);
    Value(value).append_json(out);
  } else if constexpr (Optional<T>) {
    if (value) return write(*value, out);
    out.append("null");
  } else if constexpr (Map<T> || List<T>) {
    out.push_back('[');
    for (const auto& item : value) write(item, out);
    close(']', out);
  } else if constexpr (Pair<T>) {
    out.push_back('[');
    write(value.first, out), write(value.second, out);
    close(']', out);
  } else {
    out.push_back('{');
    members(const_cast<T&>(value), [&](const char* name, const auto& member, int /*since*/ = 1) {
      out.push_back('"'), out.append(name), out.append("\":");
      write(member, out);
    });
    close('}', out);
  }
  out.push_back(',');
}

template <class T>
void read(Json json, std::int64_t version, T& value) {
  if constexpr (std::is_same_v<T, bool>) {
    value = json.get_bool();
  } else if constexpr (std::is_unsigned_v<T>) {
    value = static_cast<T>(json.get_uint64().value());
  } else if constexpr (std::is_signed_v<T>) {
    value = json.get_int64();
  } else if constexpr (std::is_same_v<T, Entry::Kind>) {
    const auto* name = std::ranges::find(kind_names, json.get_string().value());
    if (name == kind_names.end()) throw std::runtime_error("unknown kind of entry");
    value = static_cast<T>(name - kind_names.begin());
  } else if constexpr (std::is_same_v<T, std::string>) {
    if (!json.is_array()) return void(value = json.get_string().value());
    for (const Json byte : json.get_array()) value += static_cast<char>(byte.get_int64().value());
  } else if constexpr (Optional<T>) {
    if (!json.is_null()) read(json, version, value.emplace());
  } else if constexpr (Map<T>) {
    for (const Json pair : json.get_array()) {
      std::string key;
      read(pair.at(0).value(), version, key);
      read(pair.at(1).value(), version, value.try_emplace(value.end(), std::move(key))->second);
    }
  } else if constexpr (List<T>) {
    for (const Json item : json.get_array()) read(item, version, value.emplace_back());
  } else {
    members(value, [&](const char* name, auto& member, int since = 1) {
      if (version >= since) read(json[name].value(), version, member);
    });
  }
}

}  // namespace

template <class Document>
std::string encode(const Document& document) {
  Buffer json;
  write(document, json);
  // In place of the closing brace and its comma.
  return fmt::format("{},\"version\":{}}}\n", json.view().substr(0, json.size() - 2), format_version);
}

template <class Document>
Document decode(std::string_view json, std::string_view url) {
  std::int64_t version = 0;
  try {
    simdjson::dom::parser parser;
    const Json parsed = parser.parse(json.data(), json.size());
    version = parsed["version"].get_int64();
    if (version >= 1 && version <= format_version) {
      Document document;
      read(parsed, version, document);
      return document;
    }
  } catch (const std::exception& error) {
    fail(Error::Kind::failed, "{} is damaged ({}); restore it from a backup", url, error.what());
  }
  fail(Error::Kind::failed,
       "{} has format version {}, and this release reads up to version {}; upgrade Outfall", url, version,
       format_version);
}

template std::string encode(const Entry&);
template std::string encode(const LedgerState&);
template std::string encode(const RunRecord&);
template std::string encode(const Holdings&);
template std::string encode(const Note&);
template std::string encode(const LastError&);
template Entry decode(std::string_view, std::string_view);
template LedgerState decode(std::string_view, std::string_view);
template RunRecord decode(std::string_view, std::string_view);
template Holdings decode(std::string_view, std::string_view);
template Note decode(std::string_view, std::string_view);
template LastError decode(std::string_view, std::string_view);

}  // namespace outfall
