target_sources(weft PRIVATE segment.cpp)
if(WEFT_HAS_GPU)
  weft_sources(weft history.cu)
endif()
