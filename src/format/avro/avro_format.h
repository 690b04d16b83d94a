#pragma once

#include "format/container.h"
#include "format/file_readers.h"
#include "format/tabular.h"

namespace outfall {

// Avro's object container files, with one block for each chunk.
class AvroFormat final : public BlockFormat, public Tabular {
 public:
  [[nodiscard]] std::string extension() const override { return ".avro"; }
  [[nodiscard]] bool needs_identifiers() const override { return true; }
  void check_codec(const Compression& compression, const Setting& place) const override;
  [[nodiscard]] std::unique_ptr<BlockEncoder> begin_file(const FileStart& file) const override;
  [[nodiscard]] TableClause table(const Stream& input, const schema::Type& schema,
                                  Dialect dialect) const override;
};

inline constexpr std::string_view avro_magic = "Obj\x01";

// Gives each record as a line of JSON.
[[nodiscard]] std::unique_ptr<Reader> read_avro_file(const StoredFile& file, const Registry& registry);

}  // namespace outfall
