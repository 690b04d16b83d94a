outfall_part(store USES outfall_base)
