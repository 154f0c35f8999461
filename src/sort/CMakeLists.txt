target_sources(weft PRIVATE algorithms.cpp host.cpp host_searching.cpp host_table.cpp)
if(WEFT_HAS_GPU)
  weft_sources(weft gpu.cu primitives.cu)
endif()

# CUB comes with nvcc. rocPRIM is only headers, so an installed Weft does not need it.
if(WEFT_LANGUAGE STREQUAL HIP)
  find_package(rocprim REQUIRED CONFIG HINTS ${CMAKE_HIP_COMPILER_ROCM_ROOT} PATHS /opt/rocm)
  target_link_libraries(weft PRIVATE $<BUILD_INTERFACE:roc::rocprim>)
endif()

# Without Highway, the host sorts by radix alone.
find_path(WEFT_HIGHWAY_INCLUDE_DIR hwy/contrib/sort/vqsort.h DOC "The folder of Highway's headers")
find_library(WEFT_HIGHWAY_LIBRARY hwy)
find_library(WEFT_HIGHWAY_SORT_LIBRARY hwy_contrib)
if(WEFT_HIGHWAY_INCLUDE_DIR AND WEFT_HIGHWAY_LIBRARY AND WEFT_HIGHWAY_SORT_LIBRARY)
  set_source_files_properties(host.cpp TARGET_DIRECTORY weft PROPERTIES COMPILE_DEFINITIONS WEFT_HAS_HIGHWAY)
  target_include_directories(weft SYSTEM PRIVATE ${WEFT_HIGHWAY_INCLUDE_DIR})
  set_property(TARGET weft APPEND PROPERTY WEFT_AS_NEEDED ${WEFT_HIGHWAY_SORT_LIBRARY} ${WEFT_HIGHWAY_LIBRARY})
  set_property(TARGET weft APPEND PROPERTY WEFT_DEBIAN_DEPENDS libhwy-dev)
else()
  message(STATUS "Weft: no Highway (libhwy-dev), so sorting on the host is slower")
endif()
