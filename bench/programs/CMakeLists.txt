add_custom_target(bench_programs)

function(bench_program name)
  add_executable(bench_${name} ${name}.cc)
  set_target_properties(bench_${name} PROPERTIES
    OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench-programs)
  target_link_libraries(bench_${name} PRIVATE ${ARGN})
  add_dependencies(bench_programs bench_${name})
endfunction()

# Topologies in code, built as a user's would be: on the public API alone.
foreach(program ledger_writer light_load pass_on word_count)
  bench_program(${program} Outfall::outfall)
endforeach()

find_package(simdjson REQUIRED)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
bench_program(floor outfall_codec outfall_api outfall_base simdjson::simdjson PkgConfig::re2)
