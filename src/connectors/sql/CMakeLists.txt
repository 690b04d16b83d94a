find_package(simdjson REQUIRED)
pkg_check_modules(libpq REQUIRED IMPORTED_TARGET libpq)
pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET sqlite3)

outfall_part(sql USES outfall_mysql_client outfall_api outfall_base simdjson::simdjson PkgConfig::mariadb
  PkgConfig::libpq PkgConfig::sqlite)
