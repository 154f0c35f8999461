# Every ```cpp block of the manual becomes a test, and so does every ```cuda block under nvcc. A block that makes a Gpu is
# skipped where there is none. One that starts with `namespace` or `__global__` holds definitions, for a later block to use.
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages})

set(program [[
#include <gtest/gtest.h>
#include <dsl/mpi.hpp>
#include <iostream>
#include <vector>
#include <weft.hpp>
#ifdef __NVCC__
#include <thrust/execution_policy.h>
#include <thrust/reverse.h>
#endif
using namespace weft;
]])
foreach(page IN LISTS pages)
  cmake_path(GET page STEM stem)
  string(MAKE_C_IDENTIFIER ${stem} stem)
  file(READ ${page} text)
  set(number 0)
  while(text MATCHES "```(cpp|cuda)\n(.*)")
    set(language ${CMAKE_MATCH_1})
    set(text "${CMAKE_MATCH_2}")
    string(FIND "${text}" "```" length)
    string(SUBSTRING "${text}" 0 ${length} code)
    if(NOT code MATCHES "^(namespace|__global__) ")
      math(EXPR number "${number} + 1")
      set(name ${stem}_${number})
      set(guard "")
      if(code MATCHES "Gpu ")
        set(guard "if (Gpu::count() == 0) GTEST_SKIP() << \"there is no GPU\";")
      endif()
      set(code "void ${name}() {\n${code}}\nTEST(Snippets, ${name}) { ${guard} EXPECT_NO_THROW(${name}()); }\n")
    endif()
    if(language STREQUAL cuda)
      set(code "#ifdef __NVCC__\n${code}#endif\n")
    endif()
    string(APPEND program "${code}")
  endwhile()
endforeach()
file(CONFIGURE OUTPUT snippets.cpp CONTENT "@program@" @ONLY)

add_executable(snippets_test)
weft_sources(snippets_test ${CMAKE_CURRENT_BINARY_DIR}/snippets.cpp)
target_link_libraries(snippets_test PRIVATE weft_test_support weft::mpi)
gtest_discover_tests(snippets_test DISCOVERY_MODE PRE_TEST)
