outfall_part(sink USES outfall_format outfall_store outfall_api outfall_base ${CCTZ_LIBRARY})
