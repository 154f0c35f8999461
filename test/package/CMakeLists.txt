# A user's project, which scripts/test-package builds against an installed Weft.
cmake_minimum_required(VERSION 3.25)
project(user LANGUAGES CXX)

find_package(weft REQUIRED)
add_executable(user)
weft_sources(user main.cpp)
target_link_libraries(user PRIVATE weft::weft)
