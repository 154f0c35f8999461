target_sources(weft PRIVATE choice.cpp direct_host.cpp planes.cpp spec.cpp)
if(WEFT_HAS_GPU)
  weft_sources(weft direct_gpu.cu)
endif()
