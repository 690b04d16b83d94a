cmake_minimum_required(VERSION 3.22)

# A project that includes this one keeps its own settings.
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  find_program(CCACHE ccache)
  if(CCACHE)
    # These settings let it work with precompiled headers.
    set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros CCACHE_DEPEND=1 ${CCACHE}
      CACHE STRING "")
  endif()
  # -O3 builds slower and runs no faster: the hot loops are in the libraries.
  set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "")
  set(CMAKE_BUILD_TYPE Release CACHE STRING "")
endif()

project(Outfall VERSION 0.1.0 LANGUAGES CXX)

option(OUTFALL_TESTS "Build the unit tests" OFF)
option(OUTFALL_PARQUET "Build the Parquet format, which needs Apache Arrow" ON)
option(OUTFALL_WERROR "Stop at a compiler's warning" ${PROJECT_IS_TOP_LEVEL})
# A first build takes less than half as long so. The price: private names must differ within a folder.
option(OUTFALL_BY_FOLDER "Compile the sources of each folder as one" ON)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
include(cmake/Missing.cmake)
if(OUTFALL_PARQUET)
  include(cmake/Arrow.cmake)
endif()
if(OUTFALL_LACKS_SOMETHING)
  return()
endif()

find_package(fmt REQUIRED)
find_package(mimalloc REQUIRED)
if(OUTFALL_TESTS)
  enable_testing()
  find_package(GTest REQUIRED)
  find_package(rapidcheck REQUIRED)
endif()

include(cmake/Parts.cmake)

file(GLOB connectors RELATIVE ${PROJECT_SOURCE_DIR}/src CONFIGURE_DEPENDS src/connectors/*/CMakeLists.txt)
list(TRANSFORM connectors REPLACE "/CMakeLists.txt" "")
foreach(part base api components net store redis ledger engine monitor schema format codec mysql sink ${connectors} config import library storm cli)
  add_subdirectory(src/${part})
endforeach()

# All that a static analyser needs to have been built.
add_custom_target(generated_code)
add_dependencies(generated_code hadoop_messages nimbus_messages)

include(cmake/Install.cmake)
if(OUTFALL_TARBALL)
  include(packaging/tarball/Targets.cmake)
endif()
if(OUTFALL_FUZZ)
  include(cmake/Fuzz.cmake)
endif()

if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(examples)
  add_subdirectory(bench/programs EXCLUDE_FROM_ALL)
endif()
