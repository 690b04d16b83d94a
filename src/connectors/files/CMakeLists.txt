outfall_part(files USES outfall_store outfall_api outfall_base TESTS_USE outfall_codec)
