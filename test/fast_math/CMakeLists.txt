add_executable(fast_math_test fast_math_test.cpp)
target_compile_options(fast_math_test PRIVATE -ffast-math)
target_link_libraries(fast_math_test PRIVATE weft::weft GTest::gtest_main)
gtest_discover_tests(fast_math_test DISCOVERY_MODE PRE_TEST)
