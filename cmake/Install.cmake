include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/weft)
install(TARGETS weft weft_mpi EXPORT weft-targets)
install(DIRECTORY include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/weft)
install(EXPORT weft-targets NAMESPACE weft:: DESTINATION ${package_dir})

set(WEFT_COMPILER ${CMAKE_${WEFT_LANGUAGE}_COMPILER})
configure_file(cmake/weft-config.cmake.in weft-config.cmake @ONLY)
write_basic_package_version_file(weft-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/weft-config.cmake ${PROJECT_BINARY_DIR}/weft-config-version.cmake
              cmake/WeftSources.cmake
        DESTINATION ${package_dir})
