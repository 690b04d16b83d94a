find_package(CURL REQUIRED)
find_package(pugixml REQUIRED)
find_package(simdjson REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_program(PROTOC protoc REQUIRED)
pkg_check_modules(protobuf REQUIRED IMPORTED_TARGET protobuf-lite)

# Generated code is a library of its own, so that our warnings and lint rules leave it alone.
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
add_custom_command(
  OUTPUT ${generated}/hadoop.pb.cc ${generated}/hadoop.pb.h
  COMMAND ${PROTOC} --proto_path=${CMAKE_CURRENT_SOURCE_DIR}/hdfs --cpp_out=${generated} hadoop.proto
  DEPENDS hdfs/hadoop.proto
  VERBATIM)
add_library(hadoop_messages STATIC ${generated}/hadoop.pb.cc)
target_include_directories(hadoop_messages SYSTEM PUBLIC ${generated})
target_link_libraries(hadoop_messages PUBLIC PkgConfig::protobuf)
# It runs a few times a packet, and builds much faster so.
target_compile_options(hadoop_messages PRIVATE -O0)

outfall_part(store USES outfall_net outfall_api outfall_base hadoop_messages pugixml::pugixml PkgConfig::isal CURL::libcurl
  PkgConfig::security OpenSSL::Crypto simdjson::simdjson)
