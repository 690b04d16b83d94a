# The components are the packages: `program`, `lzo`, and for C++ projects `headers` and `library`.
include(CMakePackageConfigHelpers)

# Always lib/, because the LZO plug-in and the Parquet module are looked for in ../lib/outfall.
install(TARGETS outfall_program RUNTIME DESTINATION bin COMPONENT program)
install(TARGETS outfall_lzo LIBRARY DESTINATION lib/outfall COMPONENT lzo)
if(OUTFALL_PARQUET)
  install(TARGETS outfall_parquet LIBRARY DESTINATION lib/outfall COMPONENT program)
  install(FILES ${ARROW_WHEEL_LIBRARIES} DESTINATION lib/outfall COMPONENT program)
  install(FILES ${ARROW_WHEEL_LICENSES} DESTINATION share/doc/outfall/licenses/arrow COMPONENT program)
endif()

# outfall_printed(FILE DESTINATION ARGUMENT...) installs what the program prints.
function(outfall_printed name destination)
  set(file ${PROJECT_BINARY_DIR}/printed/${name})
  add_custom_command(OUTPUT ${file} COMMAND outfall_program ${ARGN} > ${file} DEPENDS outfall_program VERBATIM)
  target_sources(outfall_printed PRIVATE ${file})
  install(FILES ${file} DESTINATION ${destination} COMPONENT program)
endfunction()
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/printed)
add_custom_target(outfall_printed ALL)
outfall_printed(outfall.1 share/man/man1 man)
outfall_printed(outfall share/bash-completion/completions completion bash)
outfall_printed(_outfall share/zsh/site-functions completion zsh)

install(FILES LICENSE NOTICE README.md CHANGELOG.md DESTINATION share/doc/outfall COMPONENT program)
install(DIRECTORY docs examples DESTINATION share/doc/outfall COMPONENT program PATTERN __pycache__ EXCLUDE)
install(FILES packaging/alerts.yml DESTINATION share/doc/outfall/packaging COMPONENT program)
install(FILES packaging/outfall@.service DESTINATION lib/systemd/system COMPONENT program)
install(FILES packaging/sysusers.conf DESTINATION lib/sysusers.d RENAME outfall.conf COMPONENT program)

install(DIRECTORY include/outfall DESTINATION include COMPONENT headers)
install(TARGETS outfall outfall_headers EXPORT OutfallTargets LIBRARY DESTINATION lib COMPONENT library)
install(EXPORT OutfallTargets NAMESPACE Outfall:: DESTINATION lib/cmake/Outfall COMPONENT library)
write_basic_package_version_file(OutfallConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/OutfallConfig.cmake ${PROJECT_BINARY_DIR}/OutfallConfigVersion.cmake
  DESTINATION lib/cmake/Outfall COMPONENT library)
