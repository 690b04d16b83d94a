outfall_part(codec USES outfall_api outfall_base)
set_target_properties(outfall_codec PROPERTIES LINKER_LANGUAGE CXX)
