find_package(simdjson REQUIRED)
pkg_check_modules(avro_codecs REQUIRED IMPORTED_TARGET libdeflate snappy)

outfall_part(format USES outfall_schema outfall_codec outfall_api outfall_base simdjson::simdjson PkgConfig::avro_codecs)
