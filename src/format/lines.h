#pragma once

#include "outfall/policies.h"

namespace outfall {

// Writes the field `value` as one line, for readers that end a line at CR, LF or both, as Hadoop's do.
class LinesFormat final : public RecordFormat {
 public:
  LinesFormat(TaskContext& context, bool keep_newlines) : context_(context), keep_newlines_(keep_newlines) {}

  bool write(const Tuple& tuple, Buffer& out) override;

 private:
  bool write_with_breaks(const Tuple& tuple, std::string_view bytes, Buffer& out);

  TaskContext& context_;
  bool keep_newlines_;
  Field value_{"value"};
};

}  // namespace outfall
