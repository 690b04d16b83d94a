#pragma once

#include "format/fields_format.h"

namespace outfall {

// One JSON object on each line. A record that came as JSON is written as it came.
class JsonFormat final : public FieldsFormat {
 public:
  using FieldsFormat::FieldsFormat;

  bool write(const Tuple& tuple, Buffer& out) override;
  [[nodiscard]] std::string extension() const override { return ".json"; }

 private:
  [[nodiscard]] std::vector<Column> find_columns(const Stream& stream) const override;
};

}  // namespace outfall
