target_sources(weft PRIVATE generator.cpp host.cpp)
if(WEFT_HAS_GPU)
  target_sources(weft PRIVATE gpu_fill.cpp)
endif()
