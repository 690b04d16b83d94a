find_package(simdjson REQUIRED)
pkg_check_modules(contents REQUIRED IMPORTED_TARGET libarchive icu-uc re2)

outfall_part(files USES outfall_format outfall_store outfall_redis outfall_codec outfall_api outfall_base PkgConfig::contents
  simdjson::simdjson)
