find_package(nlohmann_json REQUIRED)
find_package(simdjson REQUIRED)

outfall_part(engine USES outfall_ledger outfall_store outfall_api outfall_base
  nlohmann_json::nlohmann_json simdjson::simdjson PkgConfig::xxhash)
if(OUTFALL_TESTS)
  target_link_libraries(outfall_engine_testing PUBLIC outfall_sink outfall_store_testing)
endif()
