# Global, so that weft_sources works in a project that adds Weft as a subdirectory.
set_property(GLOBAL PROPERTY WEFT_LANGUAGE ${WEFT_LANGUAGE})
set_property(GLOBAL PROPERTY WEFT_ARCHITECTURES ${WEFT_ARCHITECTURES})

# weft_sources(target file...)
#
# Adds the files to the target, compiled as CUDA, HIP or plain C++, as Weft was built. Every file that runs a fused
# expression on a Gpu needs this. The target must also link weft::weft.
#
# A language is known only in the directory that enabled it and those below, so a project that adds Weft as a
# subdirectory must enable it again. A function could not do that, but a macro can.
macro(weft_sources)
  get_property(_weft_language GLOBAL PROPERTY WEFT_LANGUAGE)
  if(NOT CMAKE_${_weft_language}_COMPILER_LOADED)
    if(CMAKE_CURRENT_FUNCTION)
      message(FATAL_ERROR "To call weft_sources from a function, first call enable_language(${_weft_language})")
    endif()
    enable_language(${_weft_language})
  endif()
  _weft_add_sources(${_weft_language} ${ARGV})
endmacro()

function(_weft_add_sources language target)
  foreach(file IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH file NORMALIZE)
    target_sources(${target} PRIVATE ${file})
    set_source_files_properties(${file} TARGET_DIRECTORY ${target} PROPERTIES LANGUAGE ${language})
  endforeach()
  # A target that was made before Weft was added has no architectures yet.
  get_target_property(chosen ${target} ${language}_ARCHITECTURES)
  if(NOT language STREQUAL CXX AND chosen MATCHES "NOTFOUND$")
    get_property(architectures GLOBAL PROPERTY WEFT_ARCHITECTURES)
    set_target_properties(${target} PROPERTIES ${language}_ARCHITECTURES "${architectures}")
  endif()
endfunction()
