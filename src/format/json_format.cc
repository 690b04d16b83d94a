#include "format/json_format.h"

#include "outfall/error.h"

namespace outfall {

// Each label becomes all that stands before the value. The whole record has none.
std::vector<FieldsFormat::Column> JsonFormat::find_columns(const Stream& stream) const {
  if (takes_whole_record(stream)) return {{stream.index_of(whole_record_field), {}}};
  std::vector<Column> columns = FieldsFormat::find_columns(stream);
  for (Column& column : columns) {
    Buffer label;
    label.push_back(&column == columns.data() ? '{' : ',');
    Value(column.label).append_json(label);
    label.push_back(':');
    column.label = label.view();
  }
  return columns;
}

bool JsonFormat::write(const Tuple& tuple, Buffer& out) {
  const std::vector<Column>& columns = columns_of(tuple.stream());
  if (columns.empty()) {
    out.push_back('{');
  } else if (columns.front().label.empty()) {
    out.append(tuple[columns.front().index].text());
    out.push_back('\n');
    return true;
  }
  for (const Column& column : columns) {
    out.append(column.label);
    try {
      tuple[column.index].append_json(out);
    } catch (const Failure& failure) {
      throw Failure("cannot write '" + tuple.stream().fields[column.index] + "': " + failure.what());
    }
  }
  out.append("}\n");
  return true;
}

TableClause JsonFormat::table(const Stream& input, const schema::Type& schema, Dialect dialect) const {
  const schema::Type typed = as_text_has_it(schema);
  TableClause clause{.storage = "USING json"};
  if (takes_whole_record(input)) {
    clause.columns = typed.children;
  } else {
    for (const std::string& name : names_in(input)) clause.columns.push_back(column_of(typed, name));
  }
  if (dialect == Dialect::spark) return clause;
  clause.storage = "ROW FORMAT SERDE 'org.apache.hive.hcatalog.data.JsonSerDe'\nSTORED AS TEXTFILE";
  clause.remarks = {"This needs hive-hcatalog-core, which Spark lacks; for Spark, use --dialect spark."};
  return clause;
}

}  // namespace outfall
