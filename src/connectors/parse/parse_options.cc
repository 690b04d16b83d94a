#include "connectors/parse/parse_options.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "connectors/parse/avro_schemas.h"
#include "connectors/parse/record_parser.h"
#include "schema/row_writer.h"

namespace outfall::parse {
namespace {

// Inside a flag, a list is written a,b and a map a:1,b:2.
Setting unfold(const Setting& given) {
  if (given.kind != Setting::Kind::text) return given;
  const bool is_map = given.value.find(':') != std::string::npos;
  Setting unfolded{.kind = is_map ? Setting::Kind::map : Setting::Kind::list, .where = given.where};
  for (const std::string& piece : split(given.value, ',')) {
    const std::size_t colon = piece.rfind(':');
    if (is_map && colon == std::string::npos) given.refuse("expected name:value,name:value");
    unfolded.items.push_back(Setting::of_text(std::string(trim(piece.substr(0, colon))),
                                              std::string(trim(piece.substr(colon + 1))), given.where));
  }
  return unfolded;
}

void check_names(const Setting& place, const std::vector<std::string>& names) {
  if (place && names.empty()) place.refuse("names no field");
  if (names.size() > most_fields)
    place.refuse(fmt::format("has more than {} names", show_count(most_fields)));
  std::set<std::string_view> seen;
  for (const std::string& name : names) {
    if (name.empty() || name == whole_record_field || name == record_type_field)
      place.refuse(fmt::format("'{}' cannot be a name", name));
    if (!seen.insert(name).second) place.refuse(fmt::format("has the name '{}' twice", name));
  }
}

std::vector<Column> read_columns(const Setting& given) {
  std::vector<Column> columns;
  columns.reserve(given.items.size());
  for (const Setting& item : given.items) {
    columns.push_back(given.kind == Setting::Kind::map
                          ? Column{item.key, static_cast<std::size_t>(item.integer(0, most_fields - 1))}
                          : Column{item.text(), columns.size()});
  }
  return columns;
}

std::string read_delimiter(const Setting& given, Format format) {
  if (given.is("\\t") || given.is("tab")) return "\t";
  if (given.text().empty() ||
      given.value.find_first_of(format == Format::csv ? "\r\n\"" : "\r\n") != std::string::npos) {
    given.refuse("cannot be empty, or hold a line break or, in CSV, a quote");
  }
  return given.value;
}

std::vector<schema::Type> read_types(const Setting& given) {
  // Without a comma or a colon inside a type, a flag's names may be any text.
  const Setting types = given.value.find_first_of("(<") == std::string::npos ? unfold(given) : given;
  return types.items.empty() && types.value.empty() ? std::vector<schema::Type>()
                                                    : schema::schema_in(types).children;
}

// Columns keep their order. In JSON, a dot leads into an object.
schema::Type declare_fields(const ParseOptions& options, const std::vector<schema::Type>& given) {
  schema::Type record;
  for (const Column& column : options.columns) {
    const FieldType* type = options.type_of(column.name);
    record.children.push_back(
        type != nullptr ? type->type() : schema::Type{.kind = schema::Kind::string, .name = column.name});
  }
  if (!options.columns.empty()) return record;
  for (const schema::Type& field : given) {
    std::vector<std::string> path =
        options.format == Format::json ? split(field.name, '.') : std::vector{field.name};
    schema::Type* place = &record;
    for (const std::string& name : path) {
      if (place->kind != schema::Kind::structure) break;
      const auto found = std::ranges::find(place->children, name, &schema::Type::name);
      place = found != place->children.end() ? &*found
                                             : &place->children.emplace_back(schema::Type{.name = name});
    }
    if (place->kind != schema::Kind::structure) continue;
    *place = options.type_of(field.name)->type();
    place->name = path.back();
  }
  return record;
}

void refuse_strays(const Setting& options, const ParseOptions& read) {
  const auto only = [&](const char* name, bool fits, std::string_view whose) {
    if (options[name] && !fits) options[name].refuse(fmt::format("is only for {}", whose));
  };
  for (const char* name : {"columns", "delimiter", "header"})
    only(name, read.is_table(), "csv and delimited");
  only("pattern", read.format == Format::regex, "regex");
  only("registry", read.format == Format::avro, "avro");
  only("fields", read.format != Format::regex && !options["columns"],
       "json and avro, and for a header with no columns");
  if (read.format == Format::regex && !options["pattern"]) options.refuse("needs 'pattern'");
  if (read.format == Format::delimited && !options["columns"] && !options["header"]) {
    options.refuse("needs 'columns', or 'header: true'");
  }
  if (options["header"] && !options["header"].flag() && !options["columns"]) {
    options["header"].refuse("is off, so 'columns' must name the cells");
  }
}

}  // namespace

std::vector<Option> ParseOptions::declare() {
  using Shape = Option::Shape;
  return {
      {.name = "format",
       .help = "json, csv, delimited, regex or avro; a spout calls it type",
       .required = true},
      {"field", Shape::text, "value", "The field whose text is parsed"},
      {"columns", Shape::map, "", "For csv and delimited: a name for each cell, or {name: index} from zero"},
      {.name = "delimiter",
       .help = "For csv and delimited: the text between cells, or tab; by default a comma, or what "
               "a file plainly has instead"},
      {"header", Shape::flag, "",
       "Whether each file starts with a header; by default it does, unless columns are given and its first "
       "lines do not name them"},
      {.name = "pattern", .help = "For regex: an RE2 pattern whose named groups are the fields"},
      {"schema", Shape::map, "",
       "{field: type}; for avro, the messages' Avro schema, or the path of a file that holds it"},
      {"registry", Shape::map, "",
       "For avro: the URL of a Confluent schema registry, or {url, user, password, ca, certificate, key}"},
      {"fields", Shape::list, "", "For json, avro or a header: the fields that your own bolts read"},
  };
}

ParseOptions::ParseOptions(const Setting& options, const Registry& /*known*/)
    : format(static_cast<Format>(options["format"].choice({"json", "csv", "delimited", "regex", "avro"}))),
      field(options["field"].text()),
      fields(unfold(options["fields"]).texts()) {
  refuse_strays(options, *this);
  check_names(options["fields"], fields);
  if (options["header"]) header = options["header"].flag();
  if (options["delimiter"]) {
    delimiter = read_delimiter(options["delimiter"], format);
    delimiter_given = true;
  }
  if (format == Format::regex) {
    pattern = options["pattern"].text();
    columns = named_groups(options["pattern"]);
  } else {
    const Setting given = unfold(options["columns"]);
    columns = read_columns(given);
    by_index = given.kind == Setting::Kind::map;
  }
  std::vector<std::string> names(columns.size());
  std::ranges::transform(columns, names.begin(), &Column::name);
  check_names(options[format == Format::regex ? "pattern" : "columns"], names);

  if (format == Format::avro) {
    avro = std::make_shared<AvroSchemas>(options);
    return;
  }
  const std::vector<schema::Type> types = read_types(options["schema"]);
  for (const schema::Type& type : types) {
    if (!names.empty() && std::ranges::find(names, type.name) == names.end()) {
      options["schema"].refuse(
          fmt::format("there is no field '{}'; {}", type.name, suggest(type.name, names)));
    }
    schema.emplace(type.name, type);
  }
  declared_type = std::string(schema::partly_declared) + schema::to_text(declare_fields(*this, types));
}

const FieldType* ParseOptions::type_of(const std::string& name) const {
  const auto found = schema.find(name);
  return found == schema.end() ? nullptr : &found->second;
}

bool is_blank(std::string_view line, std::string_view delimiter) {
  while (!line.empty()) {
    if (!delimiter.empty() && line[0] == delimiter[0] && line.starts_with(delimiter)) {
      line.remove_prefix(delimiter.size());
    } else if (line[0] == ' ' || line[0] == '\t' || line[0] == '\r' || line[0] == '\n') {
      line.remove_prefix(1);
    } else {
      return false;
    }
  }
  return true;
}

}  // namespace outfall::parse
