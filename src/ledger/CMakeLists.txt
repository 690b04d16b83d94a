find_package(simdjson REQUIRED)

outfall_part(ledger USES outfall_store outfall_api outfall_base simdjson::simdjson
  TESTS_USE outfall_sink outfall_store_testing)
