outfall_part(api USES outfall_base ${CMAKE_DL_LIBS})
