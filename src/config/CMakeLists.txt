pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-cpp)

outfall_part(config USES outfall_store outfall_api outfall_base PkgConfig::yaml)
