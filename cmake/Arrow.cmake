# Defines outfall_arrow, from the system's Arrow or else from the libraries and headers of Apache's pyarrow
# wheel. ARROW_WHEEL_LIBRARIES and ARROW_WHEEL_LICENSES name the wheel's files that are installed with the program.
set(OUTFALL_ARROW_WHEEL ${PROJECT_SOURCE_DIR}/build/cache/arrow/pyarrow CACHE PATH
  "The folder pyarrow of an unpacked wheel, for a system with no Arrow")

add_library(outfall_arrow INTERFACE)
pkg_check_modules(parquet QUIET IMPORTED_TARGET GLOBAL parquet>=22)
if(parquet_FOUND)
  target_link_libraries(outfall_arrow INTERFACE PkgConfig::parquet)
  return()
endif()

file(GLOB ARROW_WHEEL_LIBRARIES ${OUTFALL_ARROW_WHEEL}/libarrow.so.* ${OUTFALL_ARROW_WHEEL}/libparquet.so.*)
file(GLOB ARROW_WHEEL_LICENSES ${OUTFALL_ARROW_WHEEL}-*.dist-info/licenses/*)
if(NOT ARROW_WHEEL_LIBRARIES)
  message(SEND_ERROR "Outfall's Parquet format needs Apache Arrow 22 or later. Install Apache's libparquet-dev, or:\n"
    "  pip install --no-deps --target DIR pyarrow    and configure with -DOUTFALL_ARROW_WHEEL=DIR/pyarrow\n"
    "To do without Parquet, configure with -DOUTFALL_PARQUET=OFF.")
  set(OUTFALL_LACKS_SOMETHING ON)
endif()
target_include_directories(outfall_arrow SYSTEM INTERFACE ${OUTFALL_ARROW_WHEEL}/include)
target_link_libraries(outfall_arrow INTERFACE ${ARROW_WHEEL_LIBRARIES})
