# What every target of ours is compiled with.
add_library(outfall_settings INTERFACE)
target_include_directories(outfall_settings INTERFACE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
# Designated initialisers leave the other members at their defaults on purpose.
target_compile_options(outfall_settings INTERFACE -Wall -Wextra -Wno-missing-field-initializers)
# GCC 12 warns falsely inside std::string and std::optional once it optimises.
target_compile_options(outfall_settings INTERFACE
  $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict -Wno-maybe-uninitialized>)
# The parts also make up a shared library; this keeps their calls as cheap as in a program.
target_compile_options(outfall_settings INTERFACE -fno-semantic-interposition -fvisibility-inlines-hidden)
# Some libraries ask for -pthread, and precompiled headers serve only files that have the same flags.
target_compile_options(outfall_settings INTERFACE -pthread $<$<CXX_COMPILER_ID:GNU>:-Wno-error=invalid-pch>)
if(NOT OUTFALL_WERROR)
  target_compile_options(outfall_settings INTERFACE -Wno-error)
endif()
target_link_libraries(outfall_settings INTERFACE fmt::fmt Threads::Threads)

# The standard library's headers are most of what a file costs to compile, so they are compiled once.
function(outfall_precompiled name)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/empty.cc CONTENT "")
  add_library(${name} OBJECT ${PROJECT_BINARY_DIR}/empty.cc)
  target_link_libraries(${name} PRIVATE outfall_settings)
  target_precompile_headers(${name} PRIVATE <algorithm> <array> <atomic> <chrono> <condition_variable> <deque>
    <functional> <future> <map> <memory> <mutex> <optional> <set> <span> <string> <thread> <unordered_map> <vector>
    <fmt/core.h> ${ARGN})
endfunction()
outfall_precompiled(outfall_standard_headers)
if(OUTFALL_TESTS)
  outfall_precompiled(outfall_test_headers <gmock/gmock.h> <gtest/gtest.h> <random> <rapidcheck/gtest.h>)
  target_link_libraries(outfall_test_headers PRIVATE GTest::gmock rapidcheck)
  target_compile_options(outfall_test_headers PRIVATE -O0)
endif()

# outfall_part(NAME [USES target...] [TESTS_USE target...] [EXCLUDE regex])
# Makes the library outfall_NAME from the sources in and below this folder, the program NAME_test
# from the *_test.cc files among them, and outfall_NAME_testing from the testing/ folders.
function(outfall_part name)
  cmake_parse_arguments(PART "" "EXCLUDE" "USES;TESTS_USE" ${ARGN})
  file(GLOB_RECURSE sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.cc *.h)
  list(FILTER sources EXCLUDE REGEX "_fuzz\\.cc$")
  if(PART_EXCLUDE)
    list(FILTER sources EXCLUDE REGEX ${PART_EXCLUDE})
  endif()
  set(tests ${sources})
  set(test_pattern "_test\\.cc$|(^|/)testing/")
  list(FILTER tests INCLUDE REGEX ${test_pattern})
  list(FILTER sources EXCLUDE REGEX ${test_pattern})

  add_library(outfall_${name} STATIC ${sources})
  target_link_libraries(outfall_${name} PUBLIC outfall_settings PRIVATE ${PART_USES})
  target_compile_options(outfall_${name} PRIVATE -Werror)
  target_precompile_headers(outfall_${name} REUSE_FROM outfall_standard_headers)
  set_target_properties(outfall_${name} PROPERTIES UNITY_BUILD ${OUTFALL_BY_FOLDER} UNITY_BUILD_MODE GROUP)
  foreach(source ${sources})
    cmake_path(GET source PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER "in/${folder}" group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()

  if(OUTFALL_TESTS AND tests)
    set(support ${tests})
    list(FILTER support INCLUDE REGEX "testing/.*\\.cc$")
    if(support)
      list(REMOVE_ITEM tests ${support})
      add_library(outfall_${name}_testing STATIC ${support})
      target_link_libraries(outfall_${name}_testing PUBLIC outfall_${name} GTest::gmock PRIVATE ${PART_USES})
      target_compile_options(outfall_${name}_testing PRIVATE -O0)
      target_precompile_headers(outfall_${name}_testing REUSE_FROM outfall_test_headers)
      list(APPEND PART_TESTS_USE outfall_${name}_testing)
    endif()
    add_executable(${name}_test ${tests})
    target_link_libraries(${name}_test PRIVATE
      outfall_${name} ${PART_USES} ${PART_TESTS_USE} GTest::gmock GTest::gtest_main rapidcheck)
    # Tests spend their time in the code under test; optimising them only slows the build.
    target_compile_options(${name}_test PRIVATE -O0 -fPIC)
    target_precompile_headers(${name}_test REUSE_FROM outfall_test_headers)
    add_test(NAME ${name} COMMAND ${name}_test)
    set_tests_properties(${name} PROPERTIES TIMEOUT 600 ENVIRONMENT "RC_PARAMS=seed=20270102")
  endif()
endfunction()
