# A plain file and a GPU file instantiate the same templates. The linker keeps whichever copy it meets first, so both
# orders must work.
add_library(link_order_plain OBJECT plain.cpp)
add_library(link_order_fused OBJECT)
weft_sources(link_order_fused fused.cpp)
target_link_libraries(link_order_plain PRIVATE weft_test_support)
target_link_libraries(link_order_fused PRIVATE weft::weft)

add_executable(plain_first_test $<TARGET_OBJECTS:link_order_plain> $<TARGET_OBJECTS:link_order_fused>)
add_executable(fused_first_test $<TARGET_OBJECTS:link_order_fused> $<TARGET_OBJECTS:link_order_plain>)
foreach(order plain_first fused_first)
  target_link_libraries(${order}_test PRIVATE weft_test_support)
  gtest_discover_tests(${order}_test DISCOVERY_MODE PRE_TEST TEST_PREFIX ${order}.)
endforeach()
