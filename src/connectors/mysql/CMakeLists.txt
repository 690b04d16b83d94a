find_package(OpenSSL REQUIRED)
pkg_check_modules(binlog_compressors REQUIRED IMPORTED_TARGET libdeflate libzstd)

outfall_part(mysql USES outfall_api outfall_base outfall_mysql_client PkgConfig::mariadb
  PkgConfig::binlog_compressors OpenSSL::Crypto EXCLUDE "_fuzz\\.cc$")
