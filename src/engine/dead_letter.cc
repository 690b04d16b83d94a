#include "engine/dead_letter.h"

#include <simdjson.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/base64.h"
#include "base/checksum.h"
#include "base/text.h"
#include "engine/plan.h"
#include "ledger/run.h"
#include "outfall/error.h"
#include "outfall/log.h"

namespace outfall {
namespace {

// What plain JSON would not bring back as it was is wrapped in an object with one of these members.
constexpr std::string_view wraps_bytes = R"({"base64":)";
constexpr std::string_view wraps_json = R"({"json":)";
constexpr std::string_view wraps_real = R"({"real":)";

std::string name_of_head(const std::string& head) { return fmt::format("{:016x}", hash64(head)); }

std::string dump(const nlohmann::json& json) {
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

bool is_plain_json(std::string_view json) {
  const auto wraps = [&](std::string_view opening) { return json.starts_with(opening); };
  return (wraps("[") || wraps("{")) &&
         std::ranges::none_of(std::array{wraps_bytes, wraps_json, wraps_real}, wraps);
}

std::string exact_json(const Value& value) {
  std::string text = value.to_string();
  switch (value.type()) {
    case Value::Type::null:
      return "null";
    case Value::Type::text:
      return is_utf8(text) ? dump(text) : fmt::format("{}\"{}\"}}", wraps_bytes, base64(text));
    case Value::Type::json:
      return is_plain_json(text) ? text : fmt::format("{}{}}}", wraps_json, text);
    case Value::Type::real:
      if (!std::isfinite(value.real())) return fmt::format("{}\"{}\"}}", wraps_real, text);
      return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
    default:
      return text;
  }
}

// A spout leaves null the fields that nothing reads, so those are left out.
std::string fields_json(const Tuple& tuple, std::size_t first, const Lineage& lineage) {
  const auto filled = lineage.filled.find(&tuple.stream());
  std::vector<std::string> members;
  for (std::size_t i = first; i < tuple.size(); ++i) {
    const std::string& name = tuple.stream().fields[i];
    if (!tuple[i].is_null() || filled == lineage.filled.end() || filled->second.all ||
        filled->second.fields.contains(name)) {
      members.push_back(dump(name) + ':' + exact_json(tuple[i]));
    }
  }
  return '{' + join(members, ",") + '}';
}

// Empty if the record has been through a journal.
std::optional<Tuple> as_its_spout_made_it(const Origin* origin, const Lineage& lineage) {
  if (origin == nullptr || origin->block == nullptr || !lineage.filled.contains(&origin->block->stream()))
    return {};
  for (std::size_t row = 0; row < origin->block->size(); ++row) {
    if (const Tuple tuple = (*origin->block)[row]; tuple.origin() == origin) return tuple;
  }
  return {};
}

std::optional<double> real_in(std::string_view text) {
  double real = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), real);
  return error == std::errc() ? std::optional(real) : std::nullopt;
}

// A number that is not a 64-bit integer stays JSON.
Value plain_value(simdjson::ondemand::value json, Block& arena) {
  if (json.type().value() == simdjson::ondemand::json_type::string)
    return arena.keep(json.get_string().value());
  const std::string_view text = trim(simdjson::to_json_string(json).value());
  if (text == "null") return {};
  if (text == "true" || text == "false") return text == "true";
  if (const auto integer = parse_integer(text)) return *integer;
  return Value::json(arena.keep(text));
}

Value bytes_in(std::string_view text, Block& arena) {
  Buffer bytes;
  return read_base64(text, bytes) ? arena.keep(bytes.view()) : Value();
}

// Releases with no `retry` wrapped only bytes.
Value exact_value(const Value& plain, bool only_bytes, Block& arena) {
  if (plain.type() != Value::Type::json) return plain;
  const std::string_view text = plain.text();
  const auto inside = [&](std::string_view opening, std::size_t quotes) {
    return text.substr(opening.size() + quotes, text.size() - opening.size() - 1 - 2 * quotes);
  };
  // Bytes and reals are in quotes.
  const auto wraps_text = [&](std::string_view opening) {
    return text.starts_with(opening) && text.size() >= opening.size() + 3 && text.ends_with("\"}");
  };
  if (wraps_text(wraps_bytes)) {
    if (const Value bytes = bytes_in(inside(wraps_bytes, 1), arena); !bytes.is_null()) return bytes;
  }
  if (!only_bytes && text.starts_with(wraps_json)) return Value::json(inside(wraps_json, 0));
  const auto real = real_in(!only_bytes && wraps_text(wraps_real) ? inside(wraps_real, 1) : text);
  return real ? *real : plain;
}

Letter::Fields read_fields(simdjson::ondemand::value object, bool only_bytes, Block& arena) {
  Letter::Fields fields;
  for (auto member : object.get_object()) {
    std::string name(member.unescaped_key().value());
    fields[std::move(name)] = exact_value(plain_value(member.value().value(), arena), only_bytes, arena);
  }
  return fields;
}

}  // namespace

std::string dead_letter(const Tuple& tuple, const std::string& component, std::string_view reason,
                        const Lineage& lineage) {
  if (&tuple.stream() == &rejected_stream()) return std::string(tuple[0].text());
  const Origin* origin = tuple.origin();
  const bool whole = origin != nullptr && lineage.is_whole(component, origin->split->source());
  nlohmann::json letter{{"component", component}, {"reason", log::redact(reason)}, {"whole", whole}};
  if (const auto later = lineage.only_for.find(component); later != lineage.only_for.end())
    letter["for"] = later->second;
  if (!lineage.land_flags.empty()) letter["land"] = lineage.land_flags;
  if (origin != nullptr) {
    letter["source"] = origin->split->source();
    letter["split"] = origin->split->name();
    letter["position"] = origin->position;
    letter["time_ms"] = origin->time_ms;
    if (origin->split->head()) letter["head"] = name_of_head(*origin->split->head());
  }
  const bool has_bytes = origin != nullptr && (!origin->bytes.empty() || tuple.stream().raw);
  if (has_bytes && is_utf8(origin->bytes)) {
    letter["value"] = origin->bytes;
  } else if (has_bytes) {
    letter["value_base64"] = base64(origin->bytes);
  }

  // These are not put in the tree, which would sort the members of a JSON value and round its numbers.
  std::string more;
  const std::optional<Tuple> record = whole ? as_its_spout_made_it(origin, lineage) : std::nullopt;
  if (record && record->size() > 0) {
    const bool starts_with_bytes =
        has_bytes && (*record)[0].has_text() && (*record)[0].text() == origin->bytes;
    more += R"(,"fields":)" + fields_json(*record, starts_with_bytes ? 1 : 0, lineage);
  }
  if (!has_bytes || !(record || (whole && component == origin->split->source()))) {
    // A journal knows no names: its tuples are those that its own sink made.
    const Stream& stream = tuple.stream();
    letter["input"] = stream.component.empty() ? component : stream.component;
    if (!stream.component.empty()) letter["stream"] = stream.name;
    more += R"(,"tuple":)" + fields_json(tuple, 0, lineage);
  }
  std::string line = dump(letter);
  return line.insert(line.size() - 1, more);
}

void HeadKeeper::keep(const Tuple& rejected, Run& run) {
  if (rejected.origin() == nullptr) return;
  const std::shared_ptr<const std::string>& head = rejected.origin()->split->head();
  if (!head || std::exchange(last_, head) == head) return;
  const Blocking blocking;
  run.layout().store().make_directory(run.layout().heads());
  run.place(run.layout().heads() + '/' + name_of_head(*head), *head);
}

Letter::Letter(std::string_view line, Block& arena) try {
  thread_local simdjson::ondemand::parser parser;
  const simdjson::padded_string padded(line);
  simdjson::ondemand::document document = parser.iterate(padded);
  const std::map<std::string_view, std::string*> texts{
      {"component", &component}, {"for", &target},  {"source", &source}, {"split", &record.split},
      {"head", &head},           {"input", &input}, {"stream", &stream}};
  for (auto member : document.get_object()) {
    const std::string_view key = member.unescaped_key().value();
    simdjson::ondemand::value value = member.value().value();
    if (const auto text = texts.find(key); text != texts.end()) {
      *text->second = value.get_string().value();
    } else if (key == "position" || key == "time_ms") {
      (key == "position" ? record.position : record.time_ms) = value.get_int64().value();
    } else if (key == "value" || key == "value_base64") {
      const std::string_view given = value.get_string().value();
      record.bytes = key == "value" ? arena.keep(given) : bytes_in(given, arena).text();
      has_bytes = true;
    } else if (key == "whole") {
      whole = value.get_bool().value();
    } else if (key == "fields") {
      record.fields = read_fields(value, false, arena);
    } else if (key == "tuple") {
      tuple = read_fields(value, !whole, arena);
    } else if (key == "land") {
      land_flags = nlohmann::json::parse(simdjson::to_json_string(value).value());
    }
  }
  if (component.empty()) throw Failure("it names no component");
  if (target.empty()) target = component;
} catch (const std::exception& error) {
  throw Failure(error.what());
}

Value member_of(std::string_view record, std::string_view name, Block& arena) try {
  thread_local simdjson::ondemand::parser parser;
  const simdjson::padded_string padded(record);
  simdjson::ondemand::document document = parser.iterate(padded);
  const std::size_t dot = name.find('.');
  auto member = document[name.substr(0, dot)];
  if (dot != std::string_view::npos) member = member[name.substr(dot + 1)];
  return member.error() == simdjson::NO_SUCH_FIELD ? Value() : plain_value(member.value(), arena);
} catch (const simdjson::simdjson_error&) {
  throw Failure(fmt::format("its field '{}' was not kept", name));
}

}  // namespace outfall
