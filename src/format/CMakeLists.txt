outfall_part(format USES outfall_schema outfall_api outfall_base)
