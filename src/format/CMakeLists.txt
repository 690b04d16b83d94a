outfall_part(format USES outfall_api outfall_base)
