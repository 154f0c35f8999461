# What find_package(hip) loads from a ROCm installation, as far as Weft uses it.
if(NOT TARGET hip::host)
  add_library(hip::host INTERFACE IMPORTED)
  target_link_libraries(hip::host INTERFACE amdhip64)
endif()
