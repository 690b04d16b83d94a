include(CMakePackageConfigHelpers)

# Always lib/, because the LZO plug-in and the Parquet module are looked for in ../lib/outfall.
install(TARGETS outfall_program RUNTIME DESTINATION bin)
install(TARGETS outfall_lzo LIBRARY DESTINATION lib/outfall)
install(TARGETS outfall outfall_headers EXPORT OutfallTargets LIBRARY DESTINATION lib)
install(DIRECTORY include/outfall DESTINATION include)

install(EXPORT OutfallTargets NAMESPACE Outfall:: DESTINATION lib/cmake/Outfall)
write_basic_package_version_file(OutfallConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/OutfallConfig.cmake ${PROJECT_BINARY_DIR}/OutfallConfigVersion.cmake
  DESTINATION lib/cmake/Outfall)
