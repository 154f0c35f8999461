# Static, because kernels are registered with the copy of the GPU runtime that their own binary links.
add_library(weft STATIC
  core/buffer.cpp core/error.cpp core/evaluation.cpp core/executors.cpp core/generators.cpp core/layout.cpp
  core/overlap.cpp core/plan.cpp core/print.cpp core/reductions.cpp core/shifts.cpp core/tensor.cpp core/transfer.cpp
  core/view_layouts.cpp
  gpu/shared_buffer.cpp
  host/block_copy.cpp host/elementwise.cpp host/isa.cpp host/reduce.cpp host/tile_reader.cpp)
add_library(weft::weft ALIAS weft)
set_target_properties(weft PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_features(weft PUBLIC cxx_std_20)
target_include_directories(weft
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/weft>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})

# Threads stay inside the library. Users' files get only the simd pragma, which changes no result.
find_package(OpenMP REQUIRED COMPONENTS CXX)
target_link_libraries(weft PRIVATE OpenMP::OpenMP_CXX)
target_compile_options(weft PUBLIC
  "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fopenmp-simd>"
  "$<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:--extended-lambda;--expt-relaxed-constexpr;-Xcompiler=-fopenmp-simd>")

if(WEFT_HAS_GPU)
  target_sources(weft PRIVATE gpu/elementwise.cpp gpu/reduce.cpp gpu/runtime.cpp)
  weft_sources(weft gpu/copy.cu)
  target_compile_definitions(weft PUBLIC WEFT_GPU_${WEFT_BACKEND})
else()
  target_sources(weft PRIVATE gpu/no_runtime.cpp)
endif()

if(WEFT_LANGUAGE STREQUAL CUDA)
  find_package(CUDAToolkit REQUIRED)
  # A flag, because the feature cuda_std_20 is unknown to Debian 12's CMake.
  target_compile_options(weft PUBLIC "$<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>")
  target_link_libraries(weft PRIVATE CUDA::cudart_static)
endif()
if(WEFT_LANGUAGE STREQUAL HIP)
  target_compile_features(weft PUBLIC hip_std_20)
endif()

file(GLOB parts CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(part IN LISTS parts)
  cmake_path(GET part PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
