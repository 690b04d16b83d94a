find_package(nlohmann_json REQUIRED)

outfall_part(shell USES outfall_components outfall_api outfall_base nlohmann_json::nlohmann_json)
