find_package(CLI11 REQUIRED)
find_package(PNG REQUIRED)
find_package(ZLIB REQUIRED)

# matio installs no CMake package.
find_path(MATIO_INCLUDE_DIR matio.h REQUIRED)
find_library(MATIO_LIBRARY matio REQUIRED)
add_library(weft_matio INTERFACE)
target_include_directories(weft_matio SYSTEM INTERFACE ${MATIO_INCLUDE_DIR})
target_link_libraries(weft_matio INTERFACE ${MATIO_LIBRARY})

# What any of the programs needs: options, outputs, figures and progress.
add_library(weft_app_common STATIC
  common/axis.cpp common/canvas.cpp common/command_line.cpp common/figure.cpp common/font.cpp common/memory.cpp
  common/outputs.cpp common/png.cpp common/progress.cpp)
target_include_directories(weft_app_common PUBLIC .)
target_link_libraries(weft_app_common PUBLIC weft::weft PRIVATE CLI11::CLI11 PNG::PNG)

add_executable(sarbp
  sarbp/collection.cpp sarbp/gotcha_file.cpp sarbp/grid.cpp sarbp/main.cpp sarbp/mat_file.cpp sarbp/measures.cpp
  sarbp/options.cpp sarbp/sarbp_file.cpp sarbp/scene.cpp sarbp/simulation.cpp)
weft_sources(sarbp sarbp/imaging.cpp)
target_link_libraries(sarbp PRIVATE weft_app_common weft_matio ZLIB::ZLIB)
install(TARGETS sarbp)

add_executable(lattice)
weft_sources(lattice lattice.cpp)
target_link_libraries(lattice PRIVATE weft::weft)
