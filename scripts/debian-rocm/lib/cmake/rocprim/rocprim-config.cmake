# What find_package(rocprim) loads from a ROCm installation. Debian's headers are already on the include path.
if(NOT TARGET roc::rocprim)
  add_library(roc::rocprim INTERFACE IMPORTED)
endif()
