#pragma once

#include "format/container.h"
#include "format/file_readers.h"
#include "format/tabular.h"

namespace outfall {

// What outfall-parquet.so exports, under the name `outfall_parquet`. Only that library links Arrow, which is
// large and slow to load.
struct ParquetModule {
  std::unique_ptr<GroupEncoder> (*write)(const FileStart& file, GroupFormat::Means means);
  std::unique_ptr<Reader> (*read)(const StoredFile& file);
};

class ParquetFormat final : public GroupFormat, public Tabular {
 public:
  ParquetFormat();

  [[nodiscard]] std::string extension() const override { return ".parquet"; }
  [[nodiscard]] std::string default_codec() const override { return "snappy"; }
  void check_codec(const Compression& compression, const Setting& place) const override;
  [[nodiscard]] std::unique_ptr<GroupEncoder> begin_file(const FileStart& file, Means means) const override {
    return module_.write(file, std::move(means));
  }
  [[nodiscard]] TableClause table(const Stream& input, const schema::Type& schema,
                                  Dialect dialect) const override;

 private:
  const ParquetModule& module_;
};

[[nodiscard]] FileReaderType parquet_file_reader();

}  // namespace outfall
