outfall_part(store USES outfall_base)
set_target_properties(outfall_store PROPERTIES LINKER_LANGUAGE CXX)
