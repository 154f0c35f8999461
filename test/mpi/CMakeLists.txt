# One program, which is run alone and as every rank of a job.
add_library(communicator_cases OBJECT communicator_test.cpp)
target_link_libraries(communicator_cases PUBLIC weft_test_support)
add_executable(communicator_test)
target_link_libraries(communicator_test PRIVATE communicator_cases weft::mpi)
add_test(NAME Communicator.Alone COMMAND communicator_test)

# The same against the library as it is without MPI.
add_executable(communicator_without_mpi ../../src/mpi/communicator.cpp ../../src/mpi/no_runtime.cpp)
target_link_libraries(communicator_without_mpi PRIVATE communicator_cases)
add_test(NAME Communicator.WithoutMpiAlone COMMAND communicator_without_mpi)
add_test(NAME Communicator.WithoutMpiRefusesAJob
  COMMAND env OMPI_COMM_WORLD_SIZE=2 $<TARGET_FILE:communicator_without_mpi>)
set_tests_properties(Communicator.WithoutMpiRefusesAJob PROPERTIES
  PASS_REGULAR_EXPRESSION "one of 2 ranks, but Weft was built without MPI")

if(mpirun)
  foreach(ranks 1 2 3)
    add_test(NAME Communicator.Ranks${ranks} COMMAND ${mpirun} ${ranks} $<TARGET_FILE:communicator_test>)
    set_tests_properties(Communicator.Ranks${ranks} PROPERTIES ENVIRONMENT WEFT_TEST_RANKS=${ranks})
  endforeach()
endif()
