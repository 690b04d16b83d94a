include(CMakeFindDependencyMacro)
find_dependency(mimalloc)
include(${CMAKE_CURRENT_LIST_DIR}/OutfallTargets.cmake)
