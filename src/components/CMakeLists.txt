outfall_part(components USES outfall_api outfall_base)
