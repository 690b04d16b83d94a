list(TRANSFORM connectors REPLACE "connectors/" "outfall_" OUTPUT_VARIABLE connector_libraries)

outfall_part(library USES ${connector_libraries} outfall_components outfall_sink outfall_codec outfall_config
  outfall_engine outfall_store outfall_api outfall_base TESTS_USE outfall_engine_testing outfall_ledger)
