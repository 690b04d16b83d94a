#include "connectors/filter/condition.h"

#include <algorithm>

namespace outfall::filter {

Condition::Condition(const Setting& given) {
  if (given.kind == Setting::Kind::list) {
    read_parts(Kind::all, given);
    return;
  }
  if (given.kind != Setting::Kind::map) given.refuse("expected a condition such as {field: status, ge: 500}");
  std::vector<Option> keys = declare_value_tests();
  keys.insert(keys.end(), {{"field"}, {"all"}, {"any"}, {"not"}});
  // Dropped as other empty options are, it would let more through than was meant.
  for (const Setting& entry : given.items) {
    if (!entry) entry.refuse("needs a value; test for null with 'is_null: true'");
  }
  const Setting options = apply_options(given, keys);
  for (const auto& [key, kind] : {std::pair("all", Kind::all), {"any", Kind::any}, {"not", Kind::not_all}}) {
    if (!options[key]) continue;
    if (options.items.size() > 1) options[key].refuse("stands alone; join it to other conditions in a list");
    read_parts(kind, options[key]);
    return;
  }
  if (!options["field"] || options.items.size() == 1) {
    given.refuse("needs 'field' and a test: eq, ne, lt, le, gt, ge, in, matches or is_null");
  }
  field_.emplace(options["field"].text());
  for (const Setting& entry : options.items) {
    if (entry.key != "field") tests_.push_back(make_value_test(entry));
  }
}

void Condition::read_parts(Kind kind, const Setting& parts) {
  kind_ = kind;
  for (const Setting& part : parts.list()) parts_.emplace_back(part);
  if (parts_.empty()) parts.refuse("needs at least one condition");
}

bool Condition::holds(const Tuple& tuple) {
  if (kind_ == Kind::field) {
    const Value& value = field_->of(tuple);
    return std::ranges::all_of(tests_, [&](const ValueTest& test) { return test(value); });
  }
  const auto part_holds = [&](Condition& part) { return part.holds(tuple); };
  if (kind_ == Kind::any) return std::ranges::any_of(parts_, part_holds);
  return std::ranges::all_of(parts_, part_holds) == (kind_ == Kind::all);
}

void Condition::add_fields(Reads& reads) const {
  if (field_) reads.fields.insert(field_->name());
  for (const Condition& part : parts_) part.add_fields(reads);
}

}  // namespace outfall::filter
