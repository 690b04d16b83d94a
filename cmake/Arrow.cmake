# Defines outfall_arrow, from the system's Arrow or else from the libraries and headers of Apache's pyarrow
# wheel. ARROW_WHEEL_LIBRARIES names the wheel's files, which have to be installed with the program.
set(OUTFALL_ARROW_WHEEL ${PROJECT_SOURCE_DIR}/build/cache/arrow/pyarrow CACHE PATH
  "The folder pyarrow of an unpacked wheel, for a system with no Arrow")

add_library(outfall_arrow INTERFACE)
pkg_check_modules(parquet QUIET IMPORTED_TARGET GLOBAL parquet>=22)
if(parquet_FOUND)
  target_link_libraries(outfall_arrow INTERFACE PkgConfig::parquet)
  return()
endif()

file(GLOB ARROW_WHEEL_LIBRARIES ${OUTFALL_ARROW_WHEEL}/libarrow.so.* ${OUTFALL_ARROW_WHEEL}/libparquet.so.*)
if(NOT ARROW_WHEEL_LIBRARIES)
  message(FATAL_ERROR "Parquet needs Apache Arrow 22 or later. Run ./dev build, which fetches it; or install "
    "libparquet-dev; or set OUTFALL_ARROW_WHEEL to the folder of an installed pyarrow.")
endif()
target_include_directories(outfall_arrow SYSTEM INTERFACE ${OUTFALL_ARROW_WHEEL}/include)
target_link_libraries(outfall_arrow INTERFACE ${ARROW_WHEEL_LIBRARIES})
