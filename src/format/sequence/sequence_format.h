#pragma once

#include <optional>

#include "format/container.h"
#include "format/file_readers.h"
#include "format/json_format.h"
#include "format/sequence/layout.h"
#include "format/tabular.h"

namespace outfall {

// Hadoop's SequenceFiles. By default they are Flume's: a record's time, and its bytes.
class SequenceFormat final : public BlockFormat, public Tabular {
 public:
  explicit SequenceFormat(const Setting& options);
  [[nodiscard]] static std::vector<Option> declare();

  [[nodiscard]] bool takes_rows() const override { return false; }
  [[nodiscard]] std::string extension() const override { return ".seq"; }
  [[nodiscard]] Reads reads() const override;
  void check(std::span<const Stream* const> inputs) const override;
  void check_codec(const Compression& compression, const Setting& place) const override;

  void prepare(TaskContext& context) override { context_ = &context; }
  bool write(const Tuple& tuple, Buffer& out) override;

  [[nodiscard]] std::unique_ptr<BlockEncoder> begin_file(const FileStart& file) const override;
  [[nodiscard]] TableClause table(const Stream& input, const schema::Type& schema,
                                  Dialect dialect) const override;

 private:
  [[nodiscard]] bool is_json(const Stream& input) const { return !value_given_ && !input.raw; }
  void write_key(const Tuple& tuple, Buffer& out);

  const Setting compression_;
  std::optional<Field> key_;  // Without one, the key is the record's time, or nothing.
  sequence::Writable key_type_;
  Field value_;
  const bool value_given_;
  // Unless it is given, `check` learns it, which comes before any file.
  mutable std::optional<sequence::Writable> value_type_;
  JsonFormat json_{Setting()};
  TaskContext* context_ = nullptr;
};

// Gives each value as a line, after its key and a tab unless that is a LongWritable or a NullWritable.
[[nodiscard]] std::unique_ptr<Reader> read_sequence_file(const StoredFile& file, const Registry& registry);

}  // namespace outfall
