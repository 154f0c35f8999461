target_sources(weft PRIVATE arguments.cpp design.cpp filter.cpp host.cpp transitions.cpp)
if(WEFT_HAS_GPU)
  weft_sources(weft gpu.cu gpu_carries.cu)
endif()
