# Static, because kernels are registered with the copy of the GPU runtime that their own binary links.
add_library(weft STATIC
  core/buffer.cpp core/error.cpp core/evaluation.cpp core/executors.cpp core/generators.cpp core/layout.cpp
  core/overlap.cpp core/plan.cpp core/print.cpp core/profile.cpp core/reductions.cpp core/shifts.cpp core/tensor.cpp core/transfer.cpp
  core/sharing.cpp core/tile_order.cpp core/view_layouts.cpp
  core/gathers.cpp core/indices.cpp core/joins.cpp core/reindexed.cpp core/unflatten.cpp core/recording.cpp
  gpu/alarm.cpp gpu/mailbox.cpp gpu/shared_buffer.cpp
  host/block_copy.cpp host/elementwise.cpp host/isa.cpp host/line_reader.cpp host/patches.cpp host/reduce.cpp host/scan.cpp host/streaming.cpp host/tile_reader.cpp
  host/parallel.cpp host/picks.cpp host/pool.cpp host/scratch.cpp host/tile_writer.cpp host/vector_pow.cpp host/wide_transpose.cpp)
add_library(weft::weft ALIAS weft)
set_target_properties(weft PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_features(weft PUBLIC cxx_std_20)
target_include_directories(weft
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/weft>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})

# Threads stay inside the library, so users' files need no OpenMP flag.
find_package(OpenMP REQUIRED COMPONENTS CXX)
target_link_libraries(weft PRIVATE OpenMP::OpenMP_CXX)
target_compile_options(weft PUBLIC "$<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:--extended-lambda;--expt-relaxed-constexpr>")

if(WEFT_HAS_GPU)
  target_sources(weft PRIVATE gpu/elementwise.cpp gpu/tiling.cpp gpu/lines.cpp gpu/reduce.cpp gpu/runtime.cpp gpu/teams.cpp
    gpu/native_graph.cpp gpu/stream.cpp)
  weft_sources(weft gpu/copy.cu gpu/double_ratio.cu gpu/indices.cu)
  target_compile_definitions(weft PUBLIC WEFT_HAS_GPU PRIVATE WEFT_GPU_${WEFT_BACKEND})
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
  find_package(hip REQUIRED CONFIG HINTS ${CMAKE_HIP_COMPILER_ROCM_ROOT} PATHS /opt/rocm)
  target_compile_features(weft PUBLIC hip_std_20)
  target_compile_definitions(weft PUBLIC __HIP_PLATFORM_AMD__=1)
  target_link_libraries(weft PRIVATE hip::host)
elseif(WEFT_BACKEND STREQUAL HIP)
  # On NVIDIA, HIP is a set of headers over CUDA, and only the runtime layer includes them.
  find_path(WEFT_HIP_INCLUDE_DIR hip/hip_runtime.h HINTS ENV HIP_PATH PATHS /opt/rocm PATH_SUFFIXES include REQUIRED)
  target_include_directories(weft SYSTEM PRIVATE ${WEFT_HIP_INCLUDE_DIR})
  set_source_files_properties(gpu/runtime.cpp gpu/stream.cpp PROPERTIES COMPILE_DEFINITIONS __HIP_PLATFORM_NVIDIA__)
endif()

add_subdirectory(channelize)
add_subdirectory(conv)
add_subdirectory(analysis)
add_subdirectory(fft)
add_subdirectory(iir)
add_subdirectory(interop)
add_subdirectory(io)
add_subdirectory(linalg)
add_subdirectory(mpi)
add_subdirectory(random)
add_subdirectory(resample)
add_subdirectory(sar)
add_subdirectory(signal)
add_subdirectory(sort)
add_subdirectory(spectra)

# The optional libraries are slow to load, matio brings in dozens more, and OpenBLAS starts threads. So only a program
# that calls one may depend on it. They form one group, because CMake would merge equal flags.
get_property(optional_libraries TARGET weft PROPERTY WEFT_AS_NEEDED)
if(optional_libraries)
  target_link_libraries(weft PRIVATE -Wl,--push-state,--as-needed ${optional_libraries} -Wl,--pop-state)
endif()
