# These tests run the program, and hold no expressions of their own.
add_executable(channelize_program_test fixture.cpp formats_test.cpp results_test.cpp)
target_link_libraries(channelize_program_test PRIVATE weft_program_support weft_sndfile)
target_compile_definitions(channelize_program_test PRIVATE WEFT_CHANNELIZE_PATH="$<TARGET_FILE:channelize>")
add_dependencies(channelize_program_test channelize)
gtest_discover_tests(channelize_program_test DISCOVERY_MODE PRE_TEST)
