# Each case of mistakes.cpp must fail to compile, and its first error must say what to do.
function(expect_compile_error case message)
  add_test(NAME CompileError.${case}
           COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -DWEFT_HAS_GPU -D${case}
                   -I${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR}/mistakes.cpp)
  set_tests_properties(CompileError.${case} PROPERTIES
                       PASS_REGULAR_EXPRESSION "error: static assertion failed[^\n]*weft: [^\n]*${message}"
                       FAIL_REGULAR_EXPRESSION "error:.*error:")
endfunction()

expect_compile_error(ASSIGN_WITH_EQUALS "assign")
expect_compile_error(ASSIGN_TO_A_VIEW_WITH_EQUALS "assign")
expect_compile_error(ASSIGN_TO_A_RESHAPE_WITH_EQUALS "assign")
expect_compile_error(ADD_IN_PLACE "assign")
expect_compile_error(TENSOR_FROM_EXPRESSION "eval")
expect_compile_error(COMPLEX_INTO_REAL "real")
expect_compile_error(READ_ONLY_DESTINATION "writable")
expect_compile_error(ORDER_COMPLEX_NUMBERS "less is not defined")
expect_compile_error(TOO_MANY_SUBSCRIPTS "more subscripts")
expect_compile_error(CONV2D_OF_A_VECTOR "conv2d needs two")
expect_compile_error(SOLVE_WITH_A_VECTOR "need matrices")
expect_compile_error(VIEW_OF_A_TEMPORARY "temporary")
expect_compile_error(ITERATOR_OF_A_TEMPORARY "in a variable")
expect_compile_error(EINSUM_OF_THE_WRONG_RANK "letter for each axis")
expect_compile_error(KERNEL_IN_PLAIN_FILE "weft_sources")
