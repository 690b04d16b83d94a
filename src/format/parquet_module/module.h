#pragma once

#include "format/parquet_format.h"

namespace outfall::parquet_module {

[[nodiscard]] std::unique_ptr<GroupEncoder> write(const FileStart& file, GroupFormat::Means means);
[[nodiscard]] std::unique_ptr<Reader> read(const StoredFile& file);

}  // namespace outfall::parquet_module
