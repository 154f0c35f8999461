target_sources(weft PRIVATE bank.cpp host_analysis.cpp host_sums.cpp plane_dft.cpp)
