list(TRANSFORM connectors REPLACE "connectors/" "outfall_" OUTPUT_VARIABLE connector_libraries)

outfall_part(library USES ${connector_libraries} outfall_components outfall_sink outfall_codec outfall_config
  outfall_monitor outfall_engine outfall_store outfall_api outfall_base TESTS_USE outfall_store_testing)

# What other projects link: one shared library, which keeps its dependencies to itself.
add_library(outfall SHARED $<TARGET_OBJECTS:outfall_library> $<TARGET_OBJECTS:outfall_components>
  $<TARGET_OBJECTS:outfall_api>)
add_library(Outfall::outfall ALIAS outfall)

add_library(outfall_headers INTERFACE)
add_library(Outfall::headers ALIAS outfall_headers)
set_target_properties(outfall_headers PROPERTIES EXPORT_NAME headers)
target_compile_features(outfall_headers INTERFACE cxx_std_20)
target_include_directories(outfall_headers INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)

# mimalloc has to be the program's own dependency to replace malloc, which reading Kafka fast depends on.
target_link_libraries(outfall PRIVATE outfall_library INTERFACE mimalloc outfall_headers)
target_link_options(outfall PRIVATE LINKER:--no-undefined LINKER:-Bsymbolic-functions)
set_target_properties(outfall PROPERTIES VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
