#pragma once

#include "format/tabular.h"
#include "outfall/options.h"
#include "outfall/policies.h"

namespace outfall {

// Writes the field `value` as one line, for readers that end a line at CR, LF or both, as Hadoop's do.
class LinesFormat final : public RecordFormat, public Tabular {
 public:
  LinesFormat(const Setting& options, const Setting& sink)
      : keep_newlines_((options["newlines"] ? options : sink)["newlines"].choice({"escape", "keep"}) == 1) {}

  void prepare(TaskContext& context) override { context_ = &context; }
  bool write(const Tuple& tuple, Buffer& out) override;
  [[nodiscard]] Reads reads() const override { return {{value_.name()}}; }
  [[nodiscard]] TableClause table(const Stream& input, const schema::Type& schema,
                                  Dialect dialect) const override;

 private:
  bool write_with_breaks(const Tuple& tuple, std::string_view bytes, Buffer& out);

  TaskContext* context_ = nullptr;
  bool keep_newlines_;
  Field value_{"value"};
};

}  // namespace outfall
