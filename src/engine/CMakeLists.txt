find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)

outfall_part(engine USES outfall_ledger outfall_store outfall_api outfall_base nlohmann_json::nlohmann_json OpenSSL::Crypto)
