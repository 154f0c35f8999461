find_package(GTest REQUIRED)
include(GoogleTest)

add_subdirectory(support)

# Each file is a program whose tests run on both executors.
file(GLOB test_files CONFIGURE_DEPENDS *_test.cpp)
foreach(file IN LISTS test_files)
  cmake_path(GET file STEM name)
  add_executable(${name})
  weft_sources(${name} ${file})
  target_link_libraries(${name} PRIVATE weft_test_support)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST)
endforeach()

add_subdirectory(compile_errors)
add_subdirectory(link_order)
add_subdirectory(snippets)

# Between them, these instantiate each kernel template of the headers. The library holds the other kernels.
add_custom_target(kernel_tests)
add_dependencies(kernel_tests
  channelize_dispatch_test elementwise_test gathers_test half_test math_test portability_test snippets_test
  statistics_test traversal_test)

if(WEFT_BUILD_EXAMPLES)
  find_package(PNG REQUIRED)
  add_library(weft_program_support STATIC support/program.cpp)
  target_link_libraries(weft_program_support PUBLIC weft_test_support PRIVATE PNG::PNG)
  add_subdirectory(channelize_program)
  add_subdirectory(figures)
  add_subdirectory(sarbp)
endif()
