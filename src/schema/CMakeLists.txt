find_package(simdjson REQUIRED)
find_package(OpenSSL REQUIRED)

outfall_part(schema USES outfall_api outfall_base simdjson::simdjson OpenSSL::Crypto)
