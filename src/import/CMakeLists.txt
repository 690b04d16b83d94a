outfall_part(import USES outfall_config outfall_api outfall_base TESTS_USE outfall_library outfall_engine outfall_components)
# None of it is ever hot, and it builds in a fraction of the time so.
target_compile_options(outfall_import PRIVATE $<$<CONFIG:Release>:-Og>)
