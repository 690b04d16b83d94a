pkg_check_modules(microhttpd REQUIRED IMPORTED_TARGET libmicrohttpd)

# The page is built into the program.
foreach(kind html css js)
  file(READ page/page.${kind} page_${kind})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/page.${kind})
  file(CONFIGURE OUTPUT page_${kind}.inc CONTENT "R\"page(@page_${kind}@)page\"" @ONLY)
endforeach()

outfall_part(monitor USES outfall_engine outfall_store outfall_api outfall_base PkgConfig::microhttpd)
target_include_directories(outfall_monitor PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
