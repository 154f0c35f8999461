function(weft_imports_scipy result python)
  execute_process(COMMAND ${python} -c "import scipy" RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

find_program(WEFT_TEST_PYTHON python3 VALIDATOR weft_imports_scipy DOC "A Python that has SciPy, for the tests")
if(NOT WEFT_TEST_PYTHON)
  message(WARNING "No python3 has SciPy, so the tests that compare with it will fail. Set WEFT_TEST_PYTHON.")
endif()

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS scipy_server.py)
file(READ scipy_server.py script)
file(CONFIGURE OUTPUT scipy_server.cpp @ONLY CONTENT [[
namespace weft::test {
extern const char* const configured_python = R"(@WEFT_TEST_PYTHON@)";
extern const char* const scipy_server = R"python(@script@)python";
}
]])

add_library(weft_test_support STATIC arrays.cpp scipy.cpp ${CMAKE_CURRENT_BINARY_DIR}/scipy_server.cpp)
target_link_libraries(weft_test_support PUBLIC weft::weft GTest::gtest_main GTest::gmock)
target_include_directories(weft_test_support PUBLIC ${PROJECT_SOURCE_DIR}/test ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(weft_test_support PUBLIC WEFT_TEST_DATA="${WEFT_TEST_DATA}")

add_executable(support_test support_test.cpp)
target_link_libraries(support_test PRIVATE weft_test_support)
gtest_discover_tests(support_test DISCOVERY_MODE PRE_TEST)
