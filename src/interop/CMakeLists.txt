target_sources(weft PRIVATE dlpack.cpp)
