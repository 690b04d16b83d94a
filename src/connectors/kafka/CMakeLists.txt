outfall_part(kafka USES outfall_api outfall_base)
set_target_properties(outfall_kafka PROPERTIES LINKER_LANGUAGE CXX)
