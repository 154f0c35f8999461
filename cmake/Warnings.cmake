# Warnings for the targets of this directory and those below it. Users' targets do not inherit them.
set(warnings -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion)
if(WEFT_WERROR)
  list(APPEND warnings -Werror)
  add_compile_options("$<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:--Werror=all-warnings>")
endif()
list(JOIN warnings "," nvcc_warnings)
add_compile_options("$<$<COMPILE_LANGUAGE:CXX,HIP>:${warnings}>"
                    "$<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:-Xcompiler=${nvcc_warnings}>")
