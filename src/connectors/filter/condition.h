#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "connectors/filter/value_tests.h"
#include "outfall/bolt.h"

namespace outfall::filter {

// A filter's `where`. Each task makes its own.
class Condition {
 public:
  // A usage Error for one that is written wrongly.
  explicit Condition(const Setting& given);

  [[nodiscard]] bool holds(const Tuple& tuple);
  void add_fields(Reads& reads) const;

 private:
  enum class Kind : std::uint8_t { field, all, any, not_all };

  void read_parts(Kind kind, const Setting& parts);

  Kind kind_ = Kind::field;
  std::optional<Field> field_;
  std::vector<ValueTest> tests_;  // The field must pass them all.
  std::vector<Condition> parts_;
};

}  // namespace outfall::filter
