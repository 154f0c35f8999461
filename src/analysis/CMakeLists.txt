# Each .cu file here serves both executors, so it is built as plain C++ when there is no GPU back end.
target_sources(weft PRIVATE waveforms.cpp)
weft_sources(weft ambiguity.cu cosine_transform.cu peaks.cu polynomials.cu)
