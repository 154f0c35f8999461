target_sources(weft PRIVATE choice.cpp digits.cpp direct_host.cpp fft2d.cpp overlap_save.cpp overlap_save_host.cpp
  overlap_save_lanes.cpp planes.cpp spec.cpp)
if(WEFT_HAS_GPU)
  weft_sources(weft direct_gpu.cu overlap_save_gpu.cu steps_on_gpu.cu)
endif()
