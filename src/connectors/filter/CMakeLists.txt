pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)

outfall_part(filter USES outfall_api outfall_base outfall_redis PkgConfig::re2)
