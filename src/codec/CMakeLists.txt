find_package(BZip2 REQUIRED)
pkg_check_modules(compressors REQUIRED IMPORTED_TARGET libdeflate libzstd snappy liblz4 liblzma)
pkg_check_modules(lzo REQUIRED IMPORTED_TARGET lzo2)

outfall_part(codec
  USES outfall_api outfall_base PkgConfig::isal PkgConfig::compressors BZip2::BZip2
  EXCLUDE "^lzo_plugin/")

# LZO is under the GPL, so only this library links it. It needs no symbol from the program.
add_library(outfall_lzo MODULE
  lzo_plugin/lzo.cc lzo_plugin/lzop.cc lzo_plugin/plugin.cc decoder.cc hadoop_blocks.cc)
target_link_libraries(outfall_lzo PRIVATE outfall_settings PkgConfig::lzo PkgConfig::isal)
target_compile_options(outfall_lzo PRIVATE -Werror)
target_link_options(outfall_lzo PRIVATE LINKER:--no-undefined)
set_target_properties(outfall_lzo PROPERTIES
  PREFIX "" OUTPUT_NAME outfall-lzo LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} CXX_VISIBILITY_PRESET hidden)
# Whatever links the codecs, such as the program, gets the plug-in built too.
add_dependencies(outfall_codec outfall_lzo)

if(TARGET codec_test)
  find_package(ZLIB REQUIRED)
  target_link_libraries(codec_test PRIVATE ZLIB::ZLIB)
  target_compile_definitions(codec_test PRIVATE
    LZO_PLUGIN="$<TARGET_FILE:outfall_lzo>" ZLIB_LIBRARY="${ZLIB_LIBRARIES}")
endif()
