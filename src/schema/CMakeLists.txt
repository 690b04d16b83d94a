find_package(simdjson REQUIRED)

outfall_part(schema USES outfall_api outfall_base simdjson::simdjson)
