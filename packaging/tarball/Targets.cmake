target_sources(outfall_program PRIVATE ${CMAKE_CURRENT_LIST_DIR}/allocator.cc ${CMAKE_CURRENT_LIST_DIR}/relocate.cc)
target_link_libraries(outfall_program PRIVATE CURL::libcurl OpenSSL::Crypto sasl2)
target_link_options(outfall_program PRIVATE LINKER:--wrap=curl_easy_init,--wrap=sasl_client_init)
