# `cpack` in the build folder makes an archive, and a .deb where dpkg is installed.
set(CPACK_PACKAGE_CONTACT "The Weft maintainers")
set(CPACK_STRIP_FILES ON)
string(TOLOWER "weft-${PROJECT_VERSION}-${WEFT_BACKEND}-${CMAKE_SYSTEM_PROCESSOR}" CPACK_PACKAGE_FILE_NAME)
string(REPLACE "-none-" "-host-" CPACK_PACKAGE_FILE_NAME ${CPACK_PACKAGE_FILE_NAME})

set(CPACK_GENERATOR TGZ)
find_program(WEFT_DPKG_SHLIBDEPS dpkg-shlibdeps)
if(WEFT_DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()

# The library is static, so a project that uses it links what it was built with.
get_property(depends TARGET weft PROPERTY WEFT_DEBIAN_DEPENDS)
list(JOIN depends ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ${WEFT_BUILD_EXAMPLES})
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${CUDAToolkit_LIBRARY_DIR})
include(CPack)
