# A project of its own, which scripts/fuzz builds with Clang. It compiles the parsers and the little that they call, not
# the whole library.
cmake_minimum_required(VERSION 3.25)
project(weft_fuzz LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
find_package(OpenMP REQUIRED)
find_package(pugixml REQUIRED)
find_package(ZLIB REQUIRED)

set(root ${PROJECT_SOURCE_DIR}/../..)
include_directories(${root}/include ${root}/src ${root}/examples ${root}/test)

add_executable(write_seeds write_seeds.cpp ../sarbp/cphd_writer.cpp ../sarbp/model.cpp ../sarbp/writers.cpp)
target_link_libraries(write_seeds PRIVATE matio parsers)

set(sources
  src/core/buffer.cpp src/core/error.cpp src/core/executors.cpp src/core/layout.cpp src/core/profile.cpp
  src/core/tensor.cpp src/core/view_layouts.cpp src/gpu/no_runtime.cpp src/gpu/shared_buffer.cpp
  src/core/evaluation.cpp src/core/overlap.cpp src/core/recording.cpp src/core/transfer.cpp src/host/parallel.cpp
  src/core/plan.cpp src/host/block_copy.cpp src/host/elementwise.cpp src/host/isa.cpp src/host/streaming.cpp
  src/core/tile_order.cpp src/host/tile_reader.cpp src/host/tile_writer.cpp src/host/pool.cpp src/gpu/mailbox.cpp
  src/host/scratch.cpp
  src/io/input_file.cpp src/io/input_stream.cpp src/io/npy.cpp src/io/npy_header.cpp src/io/output_file.cpp
  src/io/archive.cpp src/io/common.cpp src/io/csv_cells.cpp src/io/csv_dialect.cpp src/io/csv_reader.cpp
  src/io/deflate.cpp src/io/mat_framing.cpp src/io/mat_signature.cpp src/io/npz.cpp src/io/zip_reader.cpp
  src/io/zip_writer.cpp
  examples/sarbp/cphd_file.cpp examples/sarbp/cphd_metadata.cpp examples/sarbp/cphd_vector.cpp
  examples/sarbp/dwell.cpp examples/sarbp/earth.cpp examples/sarbp/sarbp_file.cpp)
list(TRANSFORM sources PREPEND ${root}/)
set(sanitizers -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
add_library(parsers STATIC ${sources})
target_compile_options(parsers PUBLIC -O1 -g1 -D_GLIBCXX_ASSERTIONS ${sanitizers})
target_link_options(parsers PUBLIC ${sanitizers})
target_link_libraries(parsers PUBLIC OpenMP::OpenMP_CXX pugixml::pugixml ZLIB::ZLIB)

foreach(format cphd csv mat npy npz sarbp)
  add_executable(${format}_fuzzer ${format}_fuzzer.cpp)
  target_link_libraries(${format}_fuzzer PRIVATE parsers -fsanitize=fuzzer)
endforeach()
