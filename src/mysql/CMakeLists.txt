pkg_check_modules(mariadb REQUIRED IMPORTED_TARGET GLOBAL libmariadb)

outfall_part(mysql_client USES outfall_api outfall_base PkgConfig::mariadb)
