find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

outfall_part(cli EXCLUDE "^main\\.cc$" USES
  outfall_sink outfall_format outfall_schema outfall_config outfall_monitor outfall_engine outfall_ledger outfall_store outfall_api outfall_base
  outfall_import outfall_storm CLI11::CLI11 nlohmann_json::nlohmann_json TESTS_USE outfall_components)

# Plug-ins take the public API from the program, so it holds and exports all of that, used or not.
add_executable(outfall_program main.cc $<TARGET_OBJECTS:outfall_api> $<TARGET_OBJECTS:outfall_components>)
set_target_properties(outfall_program PROPERTIES
  ENABLE_EXPORTS ON OUTPUT_NAME outfall RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_definitions(outfall_program PRIVATE OUTFALL_VERSION="${PROJECT_VERSION}")
target_compile_options(outfall_program PRIVATE -Werror)
# mimalloc comes first, so that its malloc is the one that shared libraries such as librdkafka find.
target_link_libraries(outfall_program PRIVATE
  mimalloc outfall_cli outfall_library)
