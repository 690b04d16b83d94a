#include "cli/json_schema.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "config/topology_file.h"

// A topology reads each value as text, and a variable can stand for any. So the schema holds the keys, the
// names of types and the nesting, and leaves the rest to `outfall check`.
namespace outfall::cli {
namespace {

using Schema = nlohmann::ordered_json;

Schema reference_to(std::string_view definition) {
  return {{"$ref", fmt::format("#/definitions/{}", definition)}};
}
Schema any_of(std::vector<Schema> choices) { return {{"anyOf", std::move(choices)}}; }
Schema if_then(Schema condition, Schema result) {
  return {{"if", std::move(condition)}, {"then", std::move(result)}};
}
Schema with_member(const std::string& name, Schema value) {
  return {{"properties", {{name, std::move(value)}}}};
}
Schema has_type(const std::string& name) {
  Schema condition = with_member("type", {{"const", name}});
  condition["type"] = "object";
  condition["required"] = {"type"};
  return condition;
}
Schema one_or_more(const Schema& item) {
  return {{"if", {{"type", "array"}}}, {"then", {{"items", item}}}, {"else", item}};
}

template <class Type>
std::vector<std::string> names_of(const std::vector<Type>& types, std::vector<std::string> names = {}) {
  names.reserve(names.size() + types.size());
  for (const Type& type : types) names.push_back(type.name);
  return names;
}

// By the name of an option: what holds for it in place of what its shape says.
using Refinements = std::map<std::string, Schema>;

Schema value_of(const Option& option, const Refinements& refinements) {
  using Shape = Option::Shape;
  Schema value{{"description", option.help}};
  if (!option.fallback.empty()) value["default"] = option.fallback;
  if (const auto refined = refinements.find(option.name); refined != refinements.end()) {
    value["allOf"] = Schema::array({refined->second});
  } else if (option.shape == Shape::text) {
    value["type"] = {"string", "number", "boolean", "null"};
  } else if (option.shape == Shape::flag) {
    value["allOf"] = Schema::array({reference_to("switch")});
  } else if (option.shape == Shape::list) {
    value["type"] = {"array", "string", "number", "boolean", "null"};
  }
  return value;
}

Schema map_of(std::vector<Option> options, const std::vector<Option>& common,
              const Refinements& refinements) {
  options.insert(options.end(), common.begin(), common.end());
  Schema map{{"properties", Schema::object()}, {"additionalProperties", false}};
  for (const Option& option : options) {
    map["properties"][option.name] = value_of(option, refinements);
    if (option.required) map["required"].push_back(option.name);
  }
  return map;
}

// The options of each type, for a map that names it. A plug-in may add other names, so these are only
// offered.
template <class Type>
Schema choice_of(const std::vector<Type>& types, const std::vector<Option>& common,
                 const std::map<std::string, Refinements>& refinements = {}) {
  const Schema name = any_of({{{"enum", names_of(types)}}, {{"type", "string"}}});
  Schema choice = with_member("type", name);
  choice["examples"] = names_of(types);
  for (const Type& type : types) {
    const auto own = refinements.find(type.name);
    Schema options = map_of(type.options, common, own == refinements.end() ? Refinements() : own->second);
    options["description"] = type.help;
    choice["allOf"].push_back(if_then(has_type(type.name), std::move(options)));
  }
  return choice;
}

// A map with no type is of the `limits` policy.
template <class Type>
Schema limits_or_choice(const std::vector<Type>& types, const std::vector<Option>& common) {
  Schema choice = choice_of(types, common);
  choice["if"] = {{"required", {"type"}}};
  choice["else"] = map_of(find_type(types, Setting::of_text("type", "limits")).options, common, {});
  return choice;
}

Refinements policies_of(const Registry& registry) {
  const Option type{.name = "type", .help = "The kind of policy"};
  return {{"format", choice_of(registry.formats, {type})},
          {"partition", choice_of(registry.partitioners, {type})},
          {"file_name", choice_of(registry.file_names, {type})},
          {"rotate", limits_or_choice(registry.rotations, {type})},
          {"sync", limits_or_choice(registry.syncs, {type, {.name = "mode", .help = "hflush or hsync"}})},
          {"on_rotate", one_or_more(choice_of(registry.actions, {type}))},
          {"codec", {{"examples", names_of(registry.codecs, {"none"})}}}};
}

// A spout's `parse` has the options of that bolt, with `type` for `format`.
Schema parser_of(const Registry& registry) {
  std::vector<Option> options = registry.bolt_type(Setting::of_text("type", "parse")).options;
  std::ranges::find(options, "format", &Option::name)->name = "type";
  return map_of(options, {}, {});
}

template <class Type>
Schema components_of(const std::vector<Type>& types, const std::vector<Option>& common,
                     const Refinements& shared, std::map<std::string, Refinements> refinements = {}) {
  for (const Type& type : types) refinements[type.name].insert(shared.begin(), shared.end());
  Schema component = choice_of(types, common, refinements);
  component["type"] = "object";
  component["required"] = {"type"};
  return {{"type", "object"}, {"minProperties", 1}, {"additionalProperties", std::move(component)}};
}

Schema built_in_names(const Registry& registry) {
  const auto one_of = [](const std::vector<std::string>& names) {
    return any_of({{{"enum", names}}, reference_to("variable")});
  };
  const auto word_among = [&](const std::vector<std::string>& names) {
    return Schema{
        {"if", {{"type", "string"}}}, {"then", one_of(names)}, {"else", with_member("type", one_of(names))}};
  };
  Schema bolt = with_member("type", one_of(names_of(registry.bolts)));
  bolt.update(if_then(has_type("files"), {{"properties",
                                           {{"format", word_among(names_of(registry.formats))},
                                            {"codec", word_among(names_of(registry.codecs, {"none"}))}}}}));
  const Schema spout = with_member("type", one_of(names_of(registry.spouts)));
  return {{"properties",
           {{"spouts", {{"additionalProperties", spout}}}, {"bolts", {{"additionalProperties", bolt}}}}}};
}

}  // namespace

std::string topology_json_schema(const Registry& registry) {
  const Schema spouts = components_of(registry.spouts, spout_options(), {{"parse", reference_to("parse")}});
  const Schema bolts =
      components_of(registry.bolts, bolt_options(), {{"input", one_or_more(reference_to("input"))}},
                    {{"files", policies_of(registry)}});
  Schema schema{{"$schema", "http://json-schema.org/draft-07/schema#"},
                {"$comment", "Made by: build/outfall reference --json-schema > docs/topology.schema.json"},
                {"title", "An Outfall topology"},
                {"type", "object"}};
  schema.update(map_of(topology_options(), {}, {{"spouts", spouts}, {"bolts", bolts}}));
  schema["if"] = {{"required", {"plugins"}}};
  schema["else"] = built_in_names(registry);
  schema["definitions"] = {
      {"variable", {{"type", "string"}, {"pattern", R"(\$\{)"}}},
      {"switch", any_of({{{"enum", {true, false, nullptr, "true", "false", "yes", "no", "on", "off"}}},
                         reference_to("variable")})},
      {"input", map_of(input_options(), {}, {})},
      {"parse", parser_of(registry)}};
  return schema.dump(1) + '\n';
}

}  // namespace outfall::cli
