pkg_check_modules(mariadb REQUIRED IMPORTED_TARGET GLOBAL libmariadb)
pkg_check_modules(mysql_curl REQUIRED IMPORTED_TARGET libcurl)

outfall_part(mysql_client USES outfall_api outfall_base PkgConfig::mariadb PkgConfig::mysql_curl)
