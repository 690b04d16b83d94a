pkg_check_modules(binlog_compressors REQUIRED IMPORTED_TARGET libdeflate libzstd)

outfall_part(mysql USES outfall_api outfall_base outfall_mysql_client PkgConfig::mariadb
  PkgConfig::binlog_compressors EXCLUDE "_fuzz\\.cc$")

if(OUTFALL_FUZZ)
  add_executable(binlog_fuzz testing/binlog_fuzz.cc testing/samples.cc testing/decode.cc)
  target_link_libraries(binlog_fuzz PRIVATE outfall_mysql PkgConfig::binlog_compressors)
  # Clang and GCC, which built the library, give one of its functions different names.
  target_compile_definitions(binlog_fuzz PRIVATE FMT_HEADER_ONLY)
  target_link_options(binlog_fuzz PRIVATE -fsanitize=fuzzer)
endif()
