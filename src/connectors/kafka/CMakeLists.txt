find_package(simdjson REQUIRED)
pkg_check_modules(rdkafka REQUIRED IMPORTED_TARGET rdkafka>=2.0.2)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)

outfall_part(kafka USES outfall_format outfall_api outfall_base PkgConfig::rdkafka PkgConfig::re2 simdjson::simdjson
  outfall_net PkgConfig::security)
