# These tests run the program, and hold no expressions of their own.
add_executable(sarbp_test imaging_test.cpp model.cpp outputs_test.cpp program.cpp refusals_test.cpp writers.cpp)
target_link_libraries(sarbp_test PRIVATE weft_program_support weft_matio)
target_compile_definitions(sarbp_test PRIVATE WEFT_SARBP_PATH="$<TARGET_FILE:sarbp>")
add_dependencies(sarbp_test sarbp)
gtest_discover_tests(sarbp_test DISCOVERY_MODE PRE_TEST)
