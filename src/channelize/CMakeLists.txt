target_sources(weft PRIVATE bank.cpp host_analysis.cpp host_sums.cpp host_synthesis.cpp host_transpose.cpp plane_dft.cpp)
if(WEFT_HAS_GPU)
  weft_sources(weft gpu_synthesis.cu)
endif()
