find_package(nlohmann_json REQUIRED)
pkg_check_modules(packing REQUIRED IMPORTED_TARGET libarchive libsasl2)
pkg_check_modules(thrift REQUIRED thrift)
find_program(THRIFT thrift REQUIRED)
# Debian's package of the shared library depends on Qt.
find_library(THRIFT_LIBRARY NAMES libthrift.a thrift HINTS ${thrift_LIBDIR} NAMES_PER_DIR REQUIRED)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
set(generated_sources ${generated}/Nimbus.cpp ${generated}/nimbus_types.cpp)
file(MAKE_DIRECTORY ${generated})
add_custom_command(
  OUTPUT ${generated_sources} ${generated}/Nimbus.h ${generated}/nimbus_types.h
  COMMAND ${THRIFT} --gen cpp:no_skeleton,no_default_operators -out ${generated} ${CMAKE_CURRENT_SOURCE_DIR}/nimbus.thrift
  DEPENDS nimbus.thrift
  VERBATIM)
add_library(nimbus_messages STATIC ${generated_sources})
target_include_directories(nimbus_messages SYSTEM PUBLIC ${generated} ${thrift_INCLUDE_DIRS})
target_link_libraries(nimbus_messages PUBLIC ${THRIFT_LIBRARY})
target_link_options(nimbus_messages INTERFACE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/hide_thrift.map)
set_target_properties(nimbus_messages PROPERTIES UNITY_BUILD ON)
target_compile_options(nimbus_messages PRIVATE -O0)

outfall_part(storm USES outfall_net outfall_config outfall_store outfall_api outfall_base nimbus_messages PkgConfig::packing
  nlohmann_json::nlohmann_json TESTS_USE outfall_library)
