# Builds with conda-forge's compiler and libraries, which scripts/package.sh installs, and with none of the system's.
cmake_path(SET conda NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../../build/conda)
set(conda_target ${CMAKE_HOST_SYSTEM_PROCESSOR}-conda-linux-gnu)

set(CMAKE_CXX_COMPILER ${conda}/bin/${conda_target}-g++)
set(CMAKE_CXX_STANDARD_INCLUDE_DIRECTORIES ${CMAKE_CURRENT_LIST_DIR}/include ${conda}/include ${conda}-lzo/include)
foreach(kind EXE SHARED MODULE)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT "-L${conda}/lib -Wl,-rpath,${conda}/lib -Wl,--as-needed")
endforeach()

set(CMAKE_PREFIX_PATH ${conda} ${conda}-lzo)
set(CMAKE_FIND_ROOT_PATH ${conda} ${conda}-lzo ${conda}/${conda_target}/sysroot)
foreach(kind INCLUDE LIBRARY PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
set(ENV{PKG_CONFIG_LIBDIR} ${CMAKE_CURRENT_LIST_DIR}/pkgconfig)
set(ENV{PKG_CONFIG_PATH} "")
set(CCTZ_LIBRARY ${conda}/lib/libabsl_time_zone.so CACHE FILEPATH "")

set(OUTFALL_TARBALL ON)
set(OUTFALL_WERROR OFF CACHE BOOL "")
