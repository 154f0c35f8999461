# Global, so that weft_sources works in a project that adds Weft as a subdirectory.
set_property(GLOBAL PROPERTY WEFT_LANGUAGE ${WEFT_LANGUAGE})

# weft_sources(target file...)
#
# Adds the files to the target, compiled as CUDA, HIP or plain C++, as Weft was built. Every file that runs a fused
# expression on a Gpu needs this. The target must also link weft::weft.
function(weft_sources target)
  get_property(language GLOBAL PROPERTY WEFT_LANGUAGE)
  foreach(file IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH file NORMALIZE)
    target_sources(${target} PRIVATE ${file})
    set_source_files_properties(${file} TARGET_DIRECTORY ${target} PROPERTIES LANGUAGE ${language})
  endforeach()
endfunction()
