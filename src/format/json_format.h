#pragma once

#include "format/fields_format.h"
#include "format/tabular.h"

namespace outfall {

// One JSON object on each line. A record that came as JSON is written as it came.
class JsonFormat final : public FieldsFormat, public Tabular {
 public:
  using FieldsFormat::FieldsFormat;

  bool write(const Tuple& tuple, Buffer& out) override;
  [[nodiscard]] std::string extension() const override { return ".json"; }
  [[nodiscard]] TableClause table(const Stream& input, const schema::Type& schema,
                                  Dialect dialect) const override;

 private:
  [[nodiscard]] std::vector<Column> find_columns(const Stream& stream) const override;
};

}  // namespace outfall
