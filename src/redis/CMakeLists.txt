find_library(HIREDIS_LIBRARY hiredis REQUIRED)

outfall_part(redis USES outfall_api outfall_base ${HIREDIS_LIBRARY})
