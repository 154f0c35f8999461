# A library of its own, so that only programs that use a Communicator link MPI. Without MPI it serves one process.
add_library(weft_mpi STATIC communicator.cpp)
add_library(weft::mpi ALIAS weft_mpi)
set_target_properties(weft_mpi PROPERTIES POSITION_INDEPENDENT_CODE ON EXPORT_NAME mpi)
target_include_directories(weft_mpi PRIVATE ..)
target_link_libraries(weft_mpi PUBLIC weft)

if(WEFT_HAS_MPI)
  target_sources(weft_mpi PRIVATE runtime.cpp)
  target_link_libraries(weft_mpi PRIVATE MPI::MPI_CXX)
else()
  target_sources(weft_mpi PRIVATE no_runtime.cpp)
endif()
