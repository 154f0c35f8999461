# Built by `pip install examples/python`. It uses an installed Weft if CMake finds one, and otherwise compiles this one.
cmake_minimum_required(VERSION 3.25)
project(weft_python LANGUAGES CXX)

find_package(weft 0.1 CONFIG QUIET)
if(weft_FOUND)
  message(STATUS "Using the Weft in ${weft_DIR}")
else()
  add_subdirectory(../.. weft EXCLUDE_FROM_ALL)
endif()
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

# Plain C++ is enough, since the kernels of transforms over plain views are in the library.
nanobind_add_module(_native module.cpp)
target_link_libraries(_native PRIVATE weft::weft)
# Keeps this module's copies of Weft and the GPU runtime apart from any others in the process.
target_link_options(_native PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(_native PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS _native LIBRARY DESTINATION weft COMPONENT python)
