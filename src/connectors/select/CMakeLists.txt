outfall_part(select USES outfall_api outfall_base)
