find_package(simdjson REQUIRED)
pkg_check_modules(avro_codecs REQUIRED IMPORTED_TARGET libdeflate snappy)

outfall_part(format USES outfall_schema outfall_codec outfall_api outfall_base simdjson::simdjson PkgConfig::avro_codecs
  EXCLUDE "^parquet_module/")

if(NOT OUTFALL_PARQUET)
  return()
endif()

# Loaded when Parquet is first used. It has its own copy of the little that it needs of the other parts.
add_library(outfall_parquet MODULE parquet_module/columns.cc parquet_module/reader.cc parquet_module/writer.cc)
target_link_libraries(outfall_parquet PRIVATE outfall_schema outfall_api outfall_base outfall_arrow)
target_compile_options(outfall_parquet PRIVATE -Werror)
target_link_options(outfall_parquet PRIVATE LINKER:--no-undefined LINKER:--exclude-libs,ALL LINKER:--as-needed)
set_target_properties(outfall_parquet PROPERTIES PREFIX "" OUTPUT_NAME outfall-parquet
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} CXX_VISIBILITY_PRESET hidden INSTALL_RPATH "$ORIGIN")
add_dependencies(outfall_format outfall_parquet)
