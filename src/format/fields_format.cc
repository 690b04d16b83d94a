#include "format/fields_format.h"

#include <set>

#include "base/fail.h"
#include "format/tabular.h"

namespace outfall {

std::string delimiter_in(const Setting& setting) {
  if (setting.is("tab") || setting.is("\\t")) return "\t";
  return setting.is("\\n") ? "\n" : setting.is("\\r\\n") ? "\r\n" : setting.text();
}

FieldsFormat::FieldsFormat(const Setting& options) : given_(options["fields"].texts()) {
  if (options["fields"] && given_.empty()) options["fields"].refuse("is empty; leave it out for all fields");
  if (std::set(given_.begin(), given_.end()).size() < given_.size())
    options["fields"].refuse("names a field twice");
}

std::vector<std::string> FieldsFormat::names_in(const Stream& stream) const {
  if (!given_.empty()) return given_;
  std::vector<std::string> names = stream.fields;
  // It is there for a typed sink beside this one.
  if (!names.empty() && names.back() == record_type_field) names.pop_back();
  return names;
}

void FieldsFormat::check_same_columns(std::span<const Stream* const> inputs) const {
  for (const Stream* input : inputs) {
    if (takes_whole_record(*input)) {
      fail(Error::Kind::usage, "the records of '{}' name their own fields, so the format needs `fields`",
           input->component);
    }
    if (names_in(*input) != names_in(*inputs.front())) {
      fail(Error::Kind::usage, "'{}' and '{}' have different fields, so the format needs `fields`",
           inputs.front()->component, input->component);
    }
  }
}

std::vector<schema::Type> FieldsFormat::cell_columns(const Stream& stream, const schema::Type& schema) const {
  std::vector<schema::Type> columns;
  for (const std::string& name : names_in(stream)) {
    const schema::Type column = as_text_has_it(column_of(schema, name));
    // A cell may spell true in ways that readers do not know.
    const bool is_text =
        column.kind >= schema::Kind::list || (column.kind == schema::Kind::boolean && stream.cells);
    columns.push_back(is_text ? column_of({}, name) : column);
  }
  return columns;
}

std::vector<FieldsFormat::Column> FieldsFormat::find_columns(const Stream& stream) const {
  std::vector<Column> columns;
  for (const std::string& name : names_in(stream)) {
    columns.push_back({given_.empty() ? columns.size() : stream.index_of(name), name});
  }
  return columns;
}

}  // namespace outfall
