outfall_part(random USES outfall_api outfall_base)
