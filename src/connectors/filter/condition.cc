#include "connectors/filter/condition.h"

#include <algorithm>

#include "connectors/filter/numbers.h"

namespace outfall::filter {

Condition::Condition(const Setting& given, const LookUp& look_up) {
  if (given.kind == Setting::Kind::list) {
    read_parts(Kind::all, given, look_up);
    return;
  }
  if (given.kind != Setting::Kind::map) given.refuse("expected a condition such as {field: status, ge: 500}");
  std::vector<Option> keys = declare_value_tests();
  keys.insert(keys.end(), {{"field"}, {"joined_by"}, {"all"}, {"any"}, {"not"}});
  // Dropped as other empty options are, it would let more through than was meant.
  for (const Setting& entry : given.items) {
    if (!entry) entry.refuse("needs a value; test for null with 'is_null: true'");
  }
  const Setting options = apply_options(given, keys);
  for (const auto& [key, kind] : {std::pair("all", Kind::all), {"any", Kind::any}, {"not", Kind::not_all}}) {
    if (!options[key]) continue;
    if (options.items.size() > 1) options[key].refuse("stands alone; join it to other conditions in a list");
    read_parts(kind, options[key], look_up);
    return;
  }
  for (const Setting& entry : options.items) {
    if (entry.key != "field" && entry.key != "joined_by") tests_.push_back(make_value_test(entry, look_up));
  }
  read_fields(options);
  if (fields_.empty() || tests_.empty()) {
    given.refuse("needs 'field' and a test: eq, ne, lt, le, gt, ge, in, matches or is_null");
  }
}

void Condition::read_fields(const Setting& options) {
  for (const std::string& name : options["field"].texts()) fields_.emplace_back(name);
  const Setting& joined_by = options["joined_by"];
  if (fields_.size() > 1 && !joined_by) {
    options["field"].refuse("several fields need the text to put between them, as in joined_by: '-'");
  }
  if (!joined_by) return;
  joined_by_ = joined_by.text();
  if (number_in("1" + joined_by_ + "1")) {
    joined_by.refuse("would make one number of two, so that different pairs were equal; use another, as '-'");
  }
}

void Condition::read_parts(Kind kind, const Setting& parts, const LookUp& look_up) {
  kind_ = kind;
  for (const Setting& part : parts.list()) parts_.emplace_back(part, look_up);
  if (parts_.empty()) parts.refuse("needs at least one condition");
}

bool Condition::holds(const Tuple& tuple) {
  if (kind_ == Kind::field) {
    const Value value = fields_.size() == 1 ? fields_.front().of(tuple) : join_fields(tuple);
    return std::ranges::all_of(tests_, [&](const ValueTest& test) { return test(value); });
  }
  const auto part_holds = [&](Condition& part) { return part.holds(tuple); };
  if (kind_ == Kind::any) return std::ranges::any_of(parts_, part_holds);
  return std::ranges::all_of(parts_, part_holds) == (kind_ == Kind::all);
}

Value Condition::join_fields(const Tuple& tuple) {
  joined_.resize(0);
  for (Field& field : fields_) {
    const Value& value = field.of(tuple);
    if (value.is_null()) return {};
    value.append_text(joined_);
    joined_.append(joined_by_);
  }
  return joined_.view().substr(0, joined_.size() - joined_by_.size());
}

void Condition::add_fields(Reads& reads) const {
  for (const Field& field : fields_) reads.fields.insert(field.name());
  for (const Condition& part : parts_) part.add_fields(reads);
}

}  // namespace outfall::filter
