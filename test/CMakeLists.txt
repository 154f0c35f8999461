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
if(WEFT_BUILD_EXAMPLES)
  add_subdirectory(sarbp)
endif()
