#include "format/parquet_format.h"

#include <dlfcn.h>

#include <algorithm>

#include "base/fail.h"
#include "base/modules.h"

namespace outfall {
namespace {

const ParquetModule& load_module() {
  static const auto* const loaded = [] {
    void* library = dlopen(module_path("outfall-parquet.so").c_str(), RTLD_LAZY | RTLD_LOCAL);
    void* found = library != nullptr ? dlsym(library, "outfall_parquet") : nullptr;
    if (found == nullptr) {
      fail(Error::Kind::usage,
           "Parquet needs Arrow, and outfall-parquet.so beside the program or in ../lib/outfall ({})",
           dlerror());
    }
    return static_cast<const ParquetModule*>(found);
  }();
  return *loaded;
}

bool has_time(const schema::Type& type) {
  return type.kind == schema::Kind::timestamp || type.kind == schema::Kind::datetime ||
         std::ranges::any_of(type.children, has_time);
}

}  // namespace

ParquetFormat::ParquetFormat() : module_(load_module()) {}

void ParquetFormat::check_codec(const Compression& compression, const Setting& place) const {
  const std::string& name = compression.name;
  if (name != "snappy" && name != "zstd" && name != "gzip" && name != "none")
    place.refuse("parquet takes snappy, zstd, gzip or none");
  if (const int level = compression.level.value_or(1); name == "gzip" && (level < 1 || level > 9))
    place.refuse("in parquet, gzip's level is from 1 to 9");
}

TableClause ParquetFormat::table(const Stream& /*input*/, const schema::Type& schema, Dialect dialect) const {
  if (dialect == Dialect::spark) return {schema.children, "USING parquet"};
  TableClause clause{schema.children, "STORED AS PARQUET"};
  if (has_time(schema)) clause.remarks = {"Hive reads these timestamps from version 4."};
  return clause;
}

FileReaderType parquet_file_reader() {
  // The byte after the magic starts a page's header or the footer, and keeps text from being taken for it.
  return {".parquet", "PAR1\x15",
          [](const StoredFile& file, const Registry&) { return load_module().read(file); }};
}

}  // namespace outfall
