#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "connectors/filter/value_tests.h"
#include "outfall/bolt.h"

namespace outfall::filter {

// A filter's `where`. Each task makes its own.
class Condition {
 public:
  // A usage Error for one that is written wrongly.
  Condition(const Setting& given, const LookUp& look_up);

  [[nodiscard]] bool holds(const Tuple& tuple);
  void add_fields(Reads& reads) const;

 private:
  enum class Kind : std::uint8_t { field, all, any, not_all };

  void read_parts(Kind kind, const Setting& parts, const LookUp& look_up);
  void read_fields(const Setting& options);
  // Null if one of them is.
  Value join_fields(const Tuple& tuple);

  Kind kind_ = Kind::field;
  std::vector<Field> fields_;
  std::string joined_by_;
  Buffer joined_;
  std::vector<ValueTest> tests_;  // The field must pass them all.
  std::vector<Condition> parts_;
};

}  // namespace outfall::filter
