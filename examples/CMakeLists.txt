find_package(CLI11 REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)
find_package(Threads REQUIRED)
find_package(pugixml REQUIRED)
find_package(ZLIB REQUIRED)

# Debian's libsndfile installs no CMake package.
find_path(SNDFILE_INCLUDE_DIR sndfile.h REQUIRED)
find_library(SNDFILE_LIBRARY sndfile REQUIRED)
add_library(weft_sndfile INTERFACE)
target_include_directories(weft_sndfile SYSTEM INTERFACE ${SNDFILE_INCLUDE_DIR})
target_link_libraries(weft_sndfile INTERFACE ${SNDFILE_LIBRARY})

# What any of the programs needs: options, outputs, figures and progress.
add_library(weft_app_common STATIC
  common/axis.cpp common/canvas.cpp common/command_line.cpp common/device.cpp common/figure.cpp common/font.cpp
  common/memory.cpp common/outputs.cpp common/png.cpp common/progress.cpp)
target_include_directories(weft_app_common PUBLIC . PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(weft_app_common PUBLIC weft::weft PRIVATE CLI11::CLI11 Threads::Threads ZLIB::ZLIB)

add_executable(sarbp
  sarbp/cphd_file.cpp sarbp/cphd_metadata.cpp sarbp/cphd_vector.cpp sarbp/earth.cpp sarbp/geolocation.cpp
  sarbp/collection.cpp sarbp/division.cpp sarbp/dwell.cpp sarbp/dwell_map.cpp sarbp/gotcha_file.cpp sarbp/grid.cpp
  sarbp/main.cpp sarbp/mat_file.cpp sarbp/measures.cpp sarbp/options.cpp sarbp/sarbp_file.cpp sarbp/scene.cpp
  sarbp/schedule.cpp sarbp/simulation.cpp sarbp/team.cpp)
weft_sources(sarbp sarbp/imaging.cpp)
target_link_libraries(sarbp PRIVATE
  weft::mpi weft_app_common nlohmann_json::nlohmann_json pugixml::pugixml Threads::Threads ZLIB::ZLIB)
install(TARGETS sarbp)

add_executable(channelize
  channelize/bursts.cpp channelize/encoding.cpp channelize/hertz.cpp channelize/main.cpp channelize/npy_source.cpp
  channelize/options.cpp channelize/recording.cpp channelize/report.cpp channelize/sigmf_source.cpp
  channelize/signals.cpp channelize/sound_source.cpp channelize/survey.cpp channelize/tar.cpp)
weft_sources(channelize channelize/pipeline.cpp)
target_link_libraries(channelize PRIVATE weft_app_common weft_sndfile nlohmann_json::nlohmann_json Threads::Threads)
install(TARGETS channelize)

add_executable(lattice)
weft_sources(lattice lattice.cpp)
target_link_libraries(lattice PRIVATE weft::weft)

foreach(name black_scholes fft_resample mvdr pulse_doppler spectrogram)
  add_executable(${name})
  weft_sources(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE weft_app_common)
endforeach()
