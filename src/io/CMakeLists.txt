target_sources(weft PRIVATE input_file.cpp input_stream.cpp npy.cpp npy_header.cpp npy_writer.cpp output_file.cpp)
