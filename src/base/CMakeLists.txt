find_package(spdlog REQUIRED)
find_package(simdjson REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_library(CCTZ_LIBRARY cctz REQUIRED)
pkg_check_modules(isal REQUIRED IMPORTED_TARGET GLOBAL libisal)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET GLOBAL libxxhash)

outfall_part(base USES spdlog::spdlog simdjson::simdjson ${CCTZ_LIBRARY} PkgConfig::isal PkgConfig::xxhash
  OpenSSL::Crypto)
