outfall_part(count USES outfall_api outfall_base)
