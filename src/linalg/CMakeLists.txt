option(WEFT_USE_BLAS "Use OpenBLAS and LAPACKE for linear algebra on the host, if they are found" ON)

set(libraries)
set(folders)
set(definitions)
set(WEFT_HAS_OPENBLAS OFF)
set(WEFT_HAS_LAPACKE OFF)
if(WEFT_USE_BLAS)
  find_path(WEFT_OPENBLAS_INCLUDE_DIR cblas.h PATH_SUFFIXES openblas-pthread openblas-openmp openblas
    DOC "The folder of OpenBLAS's cblas.h")
  find_library(WEFT_OPENBLAS_LIBRARY openblas)
  find_path(WEFT_LAPACKE_INCLUDE_DIR lapacke.h PATH_SUFFIXES openblas DOC "The folder of lapacke.h")
  find_library(WEFT_LAPACKE_LIBRARY lapacke DOC "LAPACKE, or an OpenBLAS that includes it")
endif()
if(WEFT_USE_BLAS AND WEFT_OPENBLAS_LIBRARY AND EXISTS "${WEFT_OPENBLAS_INCLUDE_DIR}/openblas_config.h")
  set(WEFT_HAS_OPENBLAS ON)
  list(APPEND libraries ${WEFT_OPENBLAS_LIBRARY})
  list(APPEND folders ${WEFT_OPENBLAS_INCLUDE_DIR})
  list(APPEND definitions WEFT_HAS_OPENBLAS)
  set_property(TARGET weft APPEND PROPERTY WEFT_DEBIAN_DEPENDS libopenblas-dev)
else()
  message(STATUS "Weft: no OpenBLAS (libopenblas-dev), so linear algebra on the host is limited")
endif()
if(WEFT_HAS_OPENBLAS AND WEFT_LAPACKE_LIBRARY AND WEFT_LAPACKE_INCLUDE_DIR)
  set(WEFT_HAS_LAPACKE ON)
  list(PREPEND libraries ${WEFT_LAPACKE_LIBRARY})
  list(APPEND folders ${WEFT_LAPACKE_INCLUDE_DIR})
  list(APPEND definitions WEFT_HAS_LAPACKE)
  set_property(TARGET weft APPEND PROPERTY WEFT_DEBIAN_DEPENDS liblapacke-dev)
else()
  message(STATUS "Weft: no LAPACKE (liblapacke-dev), so factorisations on the host are limited")
endif()
if(WEFT_BACKEND STREQUAL CUDA)
  list(APPEND libraries ${CUDA_cusolver_LIBRARY} ${CUDA_cublas_LIBRARY})
endif()

list(REMOVE_ITEM folders ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES})
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
set_source_files_properties(${sources} TARGET_DIRECTORY weft
  PROPERTIES INCLUDE_DIRECTORIES "${folders}" COMPILE_DEFINITIONS "${definitions}")

set_property(TARGET weft APPEND PROPERTY WEFT_AS_NEEDED ${libraries})
set_target_properties(weft PROPERTIES WEFT_HAS_OPENBLAS "${WEFT_HAS_OPENBLAS}" WEFT_HAS_LAPACKE "${WEFT_HAS_LAPACKE}")

# Products
target_sources(weft PRIVATE
  blas_threads.cpp
  einsum.cpp
  einsum_order.cpp
  matrices.cpp
  product.cpp
  product_dots.cpp
  product_host.cpp
  product_vectors.cpp
)
weft_sources(weft cg.cu cross.cu)
if(WEFT_HAS_GPU)
  target_sources(weft PRIVATE product_gpu.cpp product_tiling.cpp)
  weft_sources(weft product_steps.cu product_tiles.cu)
endif()
if(WEFT_BACKEND STREQUAL CUDA)
  target_sources(weft PRIVATE cublas.cpp)
endif()

# Solvers and factorisations
target_sources(weft PRIVATE
  elimination.cpp factors.cpp least_squares.cpp routines.cpp routines_lapacke.cpp small_systems_host.cpp stack.cpp
  unitary.cpp small/host.cpp small/plans.cpp)
weft_sources(weft matrix_steps.cu pivot_steps.cu scaling_steps.cu)
# Its loops are over whole vectors already, and copies of them would only slow the build.
set_source_files_properties(small/host.cpp TARGET_DIRECTORY weft PROPERTIES COMPILE_OPTIONS
  "$<$<CXX_COMPILER_ID:GNU>:-fno-unswitch-loops;-fno-split-loops;-fno-version-loops-for-strides;-fno-peel-loops;-fvect-cost-model=very-cheap>")
if(WEFT_HAS_GPU)
  weft_sources(weft small_systems_gpu.cu small/gpu.cu)
endif()
if(WEFT_BACKEND STREQUAL CUDA)
  target_sources(weft PRIVATE cusolver.cpp eigh_svd_cuda.cpp routines_cuda.cpp)
  weft_sources(weft lu_panels.cu)
endif()
