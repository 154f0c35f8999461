# A user's project, which scripts/test-package builds in each of the three ways to get Weft.
cmake_minimum_required(VERSION 3.25)
project(user LANGUAGES CXX)

if(WEFT_FOLDER)
  add_subdirectory(${WEFT_FOLDER} weft)
elseif(WEFT_URL)
  include(FetchContent)
  FetchContent_Declare(weft GIT_REPOSITORY ${WEFT_URL} GIT_TAG ${WEFT_TAG})
  FetchContent_MakeAvailable(weft)
else()
  find_package(weft REQUIRED)
endif()

add_executable(user)
weft_sources(user main.cpp)
target_link_libraries(user PRIVATE weft::weft weft::mpi)
