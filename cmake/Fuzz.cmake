# outfall_fuzz_target(FOLDER NAME [SOURCES source...] [USES target...])
# Makes NAME_fuzz of src/FOLDER/testing/NAME_fuzz.cc. SOURCES, in FOLDER, save building a whole part.
function(outfall_fuzz_target folder name)
  cmake_parse_arguments(FUZZ "" "" "SOURCES;USES" ${ARGN})
  list(TRANSFORM FUZZ_SOURCES PREPEND src/${folder}/)
  add_executable(${name}_fuzz src/${folder}/testing/${name}_fuzz.cc ${FUZZ_SOURCES})
  # Clang and GCC, which built fmt's library, give one of its functions different names.
  set_property(SOURCE src/${folder}/testing/${name}_fuzz.cc PROPERTY COMPILE_DEFINITIONS FMT_HEADER_ONLY)
  target_link_libraries(${name}_fuzz PRIVATE ${FUZZ_USES} outfall_api outfall_base)
  target_link_options(${name}_fuzz PRIVATE -fsanitize=fuzzer)
endfunction()

# Clang leaves a module's calls of the sanitizers undefined.
set_property(TARGET outfall_lzo PROPERTY LINK_OPTIONS "")

find_package(nlohmann_json REQUIRED)
find_package(simdjson REQUIRED)

outfall_fuzz_target(connectors/parse table USES outfall_parse)
outfall_fuzz_target(connectors/shell multilang SOURCES protocol.cc USES nlohmann_json::nlohmann_json)
outfall_fuzz_target(engine/journal journal_file SOURCES journal_file.cc ../rows.cc USES outfall_store)
outfall_fuzz_target(ledger ledger_json SOURCES json.cc USES simdjson::simdjson)
outfall_fuzz_target(store/ftp listing_lines SOURCES listing_lines.cc)
outfall_fuzz_target(store/hdfs hdfs_replies USES outfall_store hadoop_messages)
target_link_options(hdfs_replies_fuzz PRIVATE LINKER:--wrap=connect,--defsym=__wrap_connect=connect_to_input)
