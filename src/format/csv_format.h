#pragma once

#include "format/fields_format.h"
#include "format/tabular.h"

namespace outfall {

// RFC 4180. Null is an empty field, and empty text is "".
class CsvFormat final : public FieldsFormat, public Tabular {
 public:
  explicit CsvFormat(const Setting& options);

  bool write(const Tuple& tuple, Buffer& out) override;
  void write_header(const Stream& stream, Buffer& out) override;
  [[nodiscard]] std::string extension() const override { return ".csv"; }
  void check(std::span<const Stream* const> inputs) const override { check_same_columns(inputs); }
  [[nodiscard]] TableClause table(const Stream& input, const schema::Type& schema,
                                  Dialect dialect) const override;

 private:
  void write_field(std::string_view text, Buffer& out) const;

  char delimiter_;
  SpecialBytes specials_{delimiter_, '"'};
  bool header_;
};

}  // namespace outfall
