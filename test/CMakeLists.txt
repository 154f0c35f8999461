find_package(GTest REQUIRED)
include(GoogleTest)

add_subdirectory(support)

# Optimising the tests' own code costs a quarter of their build and saves little. Under -O1, the host's loops still
# set their own level, and nvcc still optimises kernels.
string(REPLACE -O3 -O1 CMAKE_CUDA_FLAGS_RELEASE "${CMAKE_CUDA_FLAGS_RELEASE}")
string(REPLACE -Og -O0 CMAKE_CXX_FLAGS_SANITIZE "${CMAKE_CXX_FLAGS_SANITIZE}")

# Each file is a program whose tests run on both executors.
file(GLOB test_files CONFIGURE_DEPENDS *_test.cpp)
foreach(file IN LISTS test_files)
  cmake_path(GET file STEM name)
  add_executable(${name})
  weft_sources(${name} ${file})
  target_link_libraries(${name} PRIVATE weft_test_support)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST)
endforeach()

# The processor runs only its widest copy of each vectorised kernel, unless it is told otherwise.
foreach(name channelize complex_math conv elementwise fft half iir math matmul operators overlap_save random rearranging
    reductions resample sar sorting statistics synthesize views)
  foreach(isa baseline avx2)
    add_test(NAME Isa.${isa}.${name} COMMAND ${name}_test --gtest_filter=-*/1.*:*PastTwoToThe31*)
    set_tests_properties(Isa.${isa}.${name} PROPERTIES ENVIRONMENT WEFT_ISA=${isa})
  endforeach()
endforeach()

# With a number and a program, it runs that many ranks: on this machine alone, even as root or with fewer cores. Open MPI
# does not free all that it allocates.
set(mpirun "")
if(WEFT_HAS_MPI AND MPIEXEC_EXECUTABLE)
  set(mpirun timeout 120 env ASAN_OPTIONS=detect_leaks=0 OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_orte_execute_quiet=1
    OMPI_MCA_plm=isolated OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader
    OMPI_MCA_btl_vader_single_copy_mechanism=none ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG})
endif()

add_subdirectory(compile_errors)
add_subdirectory(fast_math)
add_subdirectory(formats)
add_subdirectory(link_order)
add_subdirectory(mpi)
add_subdirectory(snippets)

# Between them, these instantiate each kernel template of the headers, as scripts/build-hip checks. The library holds the
# other kernels.
add_custom_target(kernel_tests)
add_dependencies(kernel_tests
  channelize_dispatch_test elementwise_test gathers_test half_test math_test portability_test random_test
  snippets_test statistics_test traversal_test)

if(WEFT_BUILD_EXAMPLES)
  find_package(PNG REQUIRED)
  add_library(weft_program_support STATIC support/program.cpp)
  target_link_libraries(weft_program_support PUBLIC weft_test_support PRIVATE PNG::PNG)
  add_subdirectory(channelize_program)
  add_subdirectory(figures)
  add_subdirectory(sarbp)
endif()
