target_sources(weft PRIVATE generator.cpp host.cpp)
