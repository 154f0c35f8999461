find_package(nlohmann_json 3.9 REQUIRED)

find_path(MATIO_INCLUDE_DIR matio.h REQUIRED)
find_library(MATIO_LIBRARY matio REQUIRED)

# These tests run the program, and hold no expressions of their own.
add_executable(sarbp_test
  cphd_refusals_test.cpp cphd_test.cpp cphd_writer.cpp division_test.cpp focus.cpp
  imaging_test.cpp model.cpp outputs_test.cpp program.cpp refusals_test.cpp writers.cpp)
target_include_directories(sarbp_test SYSTEM PRIVATE ${MATIO_INCLUDE_DIR})
target_link_libraries(sarbp_test PRIVATE weft_program_support ${MATIO_LIBRARY} nlohmann_json::nlohmann_json)
target_compile_definitions(sarbp_test PRIVATE WEFT_SARBP_PATH="$<TARGET_FILE:sarbp>" WEFT_SOURCE_PATH="${PROJECT_SOURCE_DIR}")
list(JOIN mpirun " " launcher)
set_source_files_properties(division_test.cpp PROPERTIES COMPILE_DEFINITIONS "WEFT_MPIRUN=\"${launcher}\"")
add_dependencies(sarbp_test sarbp)
gtest_discover_tests(sarbp_test DISCOVERY_MODE PRE_TEST)
