find_package(benchmark REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(xtensor REQUIRED)
find_package(xsimd REQUIRED)
find_library(WEFT_LIQUID_LIBRARY liquid DOC "liquid-dsp, a peer of the filters" REQUIRED)

# The peers get every advantage: Weft's own code is built for any x86-64.
set(WEFT_PEER_FLAGS -O3 -march=native CACHE STRING "The compiler flags of the host peers")
file(GLOB peer_files CONFIGURE_DEPENDS peers/*.cpp)
add_library(weft_bench_peers OBJECT ${peer_files})
target_compile_options(weft_bench_peers PRIVATE ${WEFT_PEER_FLAGS} $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
target_compile_definitions(weft_bench_peers PRIVATE XTENSOR_USE_XSIMD)
target_include_directories(weft_bench_peers PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(weft_bench_peers PRIVATE weft::weft benchmark::benchmark Eigen3::Eigen xtensor xsimd
  ${WEFT_LIQUID_LIBRARY})

file(GLOB bench_files CONFIGURE_DEPENDS *_bench.cpp)
add_executable(weft_bench)
weft_sources(weft_bench ${bench_files})
target_include_directories(weft_bench PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(weft_bench PRIVATE weft::weft benchmark::benchmark_main weft_bench_peers)

# The direct calls beside the solvers.
get_target_property(has_lapacke weft WEFT_HAS_LAPACKE)
if(has_lapacke)
  target_sources(weft_bench PRIVATE vendors/lapacke.cpp)
  set(folders ${WEFT_OPENBLAS_INCLUDE_DIR} ${WEFT_LAPACKE_INCLUDE_DIR})
  list(REMOVE_ITEM folders ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES})
  set_source_files_properties(vendors/lapacke.cpp PROPERTIES INCLUDE_DIRECTORIES "${folders}")
endif()
if(WEFT_BACKEND STREQUAL CUDA)
  target_sources(weft_bench PRIVATE vendors/cusolver.cpp)
  target_include_directories(weft_bench SYSTEM PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
endif()

# The direct calls beside the matrix products. Their libraries come with Weft's own.
get_target_property(has_openblas weft WEFT_HAS_OPENBLAS)
if(has_openblas)
  set_source_files_properties(products_bench.cpp PROPERTIES
    COMPILE_DEFINITIONS WEFT_BENCH_OPENBLAS INCLUDE_DIRECTORIES ${WEFT_OPENBLAS_INCLUDE_DIR})
endif()
if(WEFT_BACKEND STREQUAL CUDA)
  set_property(SOURCE products_bench.cpp APPEND PROPERTY COMPILE_DEFINITIONS WEFT_BENCH_CUBLAS)
endif()

add_executable(weft_random_layouts)
weft_sources(weft_random_layouts random_layouts.cpp)
target_link_libraries(weft_random_layouts PRIVATE weft::weft benchmark::benchmark)

# It instantiates every function, so it is built only on request.
file(GLOB breadth_files CONFIGURE_DEPENDS breadth/*.cpp)
add_executable(weft_breadth EXCLUDE_FROM_ALL)
weft_sources(weft_breadth ${breadth_files})
target_include_directories(weft_breadth PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(weft_breadth PRIVATE weft::weft benchmark::benchmark)
