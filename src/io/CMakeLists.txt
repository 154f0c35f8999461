target_sources(weft PRIVATE input_file.cpp npy.cpp npy_header.cpp output_file.cpp)
