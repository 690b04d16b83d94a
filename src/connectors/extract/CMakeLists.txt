pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)

outfall_part(extract USES outfall_api outfall_base PkgConfig::re2)
