#pragma once

#include "format/fields_format.h"
#include "format/tabular.h"

namespace outfall {

// Hive's text format, for a table with ESCAPED BY '\\'.
class DelimitedFormat final : public FieldsFormat, public Tabular {
 public:
  explicit DelimitedFormat(const Setting& options);

  bool write(const Tuple& tuple, Buffer& out) override;
  void check(std::span<const Stream* const> inputs) const override { check_same_columns(inputs); }
  [[nodiscard]] TableClause table(const Stream& input, const schema::Type& schema,
                                  Dialect dialect) const override;

 private:
  void write_escaped(std::string_view text, Buffer& out) const;

  std::string delimiter_;
  SpecialBytes specials_{delimiter_[0], '\\'};
  std::string record_delimiter_;
  std::string null_text_;
  bool escapes_;
  // Readers cut records apart before they look at escapes, so only a line break can be escaped away.
  bool may_end_early_;
};

}  // namespace outfall
