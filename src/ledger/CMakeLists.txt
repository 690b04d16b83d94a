find_package(nlohmann_json REQUIRED)

outfall_part(ledger USES outfall_store outfall_base nlohmann_json::nlohmann_json
  TESTS_USE outfall_sink outfall_store_testing)
