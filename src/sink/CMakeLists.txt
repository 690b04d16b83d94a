outfall_part(sink USES outfall_format outfall_schema outfall_store outfall_api outfall_base ${CCTZ_LIBRARY}
  TESTS_USE outfall_engine_testing outfall_codec outfall_store_testing)
