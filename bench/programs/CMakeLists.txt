# Topologies in code, built as a user's would be: on the public API alone.
add_custom_target(bench_programs)

foreach(program light_load word_count)
  add_executable(bench_${program} ${program}.cc)
  set_target_properties(bench_${program} PROPERTIES
    OUTPUT_NAME ${program} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench-programs)
  target_link_libraries(bench_${program} PRIVATE Outfall::outfall)
  add_dependencies(bench_programs bench_${program})
endforeach()
