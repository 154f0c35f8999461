target_sources(weft PRIVATE algorithms.cpp host.cpp)
if(WEFT_HAS_GPU)
  weft_sources(weft gpu.cu primitives.cu)
endif()

# CUB comes with nvcc. rocPRIM is only headers, so an installed Weft does not need it.
if(WEFT_LANGUAGE STREQUAL HIP)
  find_package(rocprim REQUIRED CONFIG HINTS ${CMAKE_HIP_COMPILER_ROCM_ROOT} PATHS /opt/rocm)
  target_link_libraries(weft PRIVATE $<BUILD_INTERFACE:roc::rocprim>)
endif()
