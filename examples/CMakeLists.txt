# Builds as part of Outfall, or by itself against an installed one:
#   cmake -S examples -B DIRECTORY -DCMAKE_PREFIX_PATH=PREFIX && cmake --build DIRECTORY
cmake_minimum_required(VERSION 3.22)
project(OutfallExamples LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(Outfall REQUIRED)
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cc)
foreach(source ${sources})
  cmake_path(GET source STEM name)
  if(name STREQUAL "plugin")
    # A plug-in takes Outfall's code from the program that loads it, and so needs only the headers.
    add_library(example_plugin MODULE ${source})
    target_link_libraries(example_plugin PRIVATE Outfall::headers)
  else()
    add_executable(example_${name} ${source})
    target_link_libraries(example_${name} PRIVATE Outfall::outfall)
  endif()
  set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name} PREFIX "")
endforeach()
