outfall_part(api USES outfall_base)
