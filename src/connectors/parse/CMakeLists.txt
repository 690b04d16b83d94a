find_package(simdjson REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
find_package(CURL REQUIRED)

outfall_part(parse USES outfall_store outfall_format outfall_schema CURL::libcurl outfall_api outfall_base simdjson::simdjson PkgConfig::re2
  TESTS_USE nlohmann_json::nlohmann_json)
