#include <algorithm>
#include <set>

#include "base/fail.h"
#include "connectors/parse/record_parser.h"

namespace outfall::parse {
namespace {

bool has_field(const Stream& stream, std::string_view name) {
  return std::ranges::find(stream.fields, name) != stream.fields.end();
}

bool is_lines_of_files(const ParseOptions& options, const Stream& input) {
  return input.raw && options.field == "value" && has_field(input, "path");
}

void check_input(const ParseOptions& options, const Stream& input) {
  if (options.field == "value" && !has_field(input, "value")) {
    fail(Error::Kind::usage, "'{}' has fields already, and no raw `value` to parse", input.component);
  }
  static_cast<void>(input.index_of(options.field));
  if (options.avro && is_lines_of_files(options, input))
    fail(Error::Kind::usage,
         "avro is for messages; .avro files are read as lines of JSON, so parse those as json");
  if (options.is_table() && options.header.value_or(options.columns.empty()) &&
      !is_lines_of_files(options, input)) {
    fail(Error::Kind::usage,
         "only a file has a header; name the cells with 'columns', and leave 'header' out");
  }
}

}  // namespace

std::vector<std::string> output_fields(const ParseOptions& options, std::span<const Stream* const> inputs,
                                       const Reads& wanted) {
  for (const Stream* input : inputs) check_input(options, *input);
  std::vector<std::string> fields;
  std::set<std::string_view> seen{whole_record_field, record_type_field};
  const auto add = [&](const std::string& name) {
    if (seen.insert(name).second) fields.push_back(name);
  };
  const bool self_naming = options.columns.empty();
  for (const Column& column : options.columns) add(column.name);
  for (const std::string& name : options.fields) add(name);
  if (self_naming && wanted.all) fields.emplace_back(whole_record_field);
  for (const auto& [name, type] : options.schema) add(name);
  for (const std::string& name : wanted.fields) {
    if (self_naming || std::ranges::any_of(inputs, [&](const Stream* in) { return has_field(*in, name); })) {
      add(name);
    }
  }
  const bool has_type = options.avro || !options.schema.empty();
  if (has_type && (wanted.fields.contains(record_type_field) || (options.avro && wanted.all)))
    fields.emplace_back(record_type_field);
  return fields;
}

Layout::Layout(const ParseOptions& options, const Stream& input, const Stream& output)
    : text_field(input.index_of(options.field)), lines_of_files(is_lines_of_files(options, input)) {
  for (const std::string& name : output.fields) {
    Slot slot{.name = name, .type = options.type_of(name)};
    slot.declared = slots.size() < options.columns.size() + options.fields.size() || slot.type != nullptr;
    if (name == whole_record_field) {
      whole_record = slots.size();
    } else if (name == record_type_field) {
      record_type = slots.size();
    } else if (!slot.declared && has_field(input, name)) {
      slot.inherited = input.index_of(name);
    }
    slots.push_back(std::move(slot));
  }
}

}  // namespace outfall::parse
