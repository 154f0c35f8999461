target_sources(weft PRIVATE backproject.cpp host.cpp plan.cpp)
if(WEFT_HAS_GPU)
  weft_sources(weft gpu.cu)
endif()
