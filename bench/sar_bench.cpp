/// @file
/// Backprojection: the S cases on the GPU, and H9 on the host.
#include "sar_cases.hpp"
#include "support.hpp"

namespace weft::bench {
namespace {

using test::Collection;

/// Times one image, and reports its rate and its accuracy on a sample of pixels.
template <class Exec>
void time_image(benchmark::State& state, const Exec& exec, const Collection& data) {
  const PixelGrid& grid = data.grid;
  const auto profiles = exec.copy(view(data.profiles.data(), {data.pulses, data.bins}));
  const auto positions = exec.copy(view(data.positions.data(), {data.pulses, 3}));
  const auto image = exec.template empty<cf32>({grid.rows, grid.columns});
  const auto receivers = exec.copy(view(data.receivers.data(), {std::ssize(data.receivers) / 3, 3}));
  const auto points = exec.copy(view(data.points.data(), {data.points.empty() ? 0 : grid.rows, grid.columns, 3}));
  const auto form_with = [&](const auto& antennas, const auto& pixels) {
    exec.assign(image, sar_bp(profiles, antennas, data.ranges[0], pixels, data.params));
  };
  const auto form_onto = [&](const auto& pixels) {
    data.receivers.empty() ? form_with(positions, pixels) : form_with(bistatic(positions, receivers), pixels);
  };
  time_on(state, exec, [&] { data.points.empty() ? form_onto(grid) : form_onto(points); });

  std::mt19937 random(1);
  test::ErrorRatio ratio;
  for (int sample = 0; sample < 500; ++sample) {
    const auto i = static_cast<index_t>(random() % grid.rows);
    const auto j = static_cast<index_t>(random() % grid.columns);
    ratio.add(exec.item(slice(image, i, j)), data.pixel(i, j));
  }
  state.counters["ser_db"] = ratio.decibels();
  state.counters["backprojections"] = {static_cast<double>(image.size() * data.pulses),
                                       benchmark::Counter::kIsIterationInvariantRate};
}

template <class Make>
void add_gpu_case(const std::string& name, Make make) {
  benchmark::RegisterBenchmark((name + "/weft").c_str(), [make](benchmark::State& state) {
    if (!skip_without_gpu(state)) time_image(state, Gpu(), make());
  })->Apply(gpu_case);
}

template <class Make>
void add_host_case(const char* name, int threads, Make make) {
  benchmark::RegisterBenchmark(name, [=](benchmark::State& state) { time_image(state, Host(threads), make()); })
      ->UseRealTime()
      ->Unit(benchmark::kMillisecond);
}

Collection over_hills(Collection data) {
  data.raise([](index_t row, index_t column) {
    return 40 * std::sin(0.004 * static_cast<double>(row)) * std::cos(0.003 * static_cast<double>(column));
  });
  return data;
}

Collection with_receiver(Collection data) {
  data.receive_from({.range = data.ranges[0], .elevation = 50, .heading = 60});
  return data;
}

Collection with_no_double(Collection data) {
  data.params.precision = SarPrecision::no_double;
  return data;
}

Collection drone() {
  return {test::level_grid(2048, 2048, 0.05), {9.6e9, 0.05}, 2048, 4096, {.range = 150, .span = 20}};
}

Collection orbit(double heading, SarPrecision precision = SarPrecision::automatic) {
  Collection data = spaceborne(8192, 2048);
  data.fly({.range = 770e3, .heading = heading});
  data.params.precision = precision;
  return data;
}

Collection airborne(double heading) {
  return {test::level_grid(4096, 4096, 0.203125),
          {9.6e9, 0.025},
          2048,
          32768,
          {.range = 1e4, .heading = heading, .span = 4}};
}

[[maybe_unused]] const bool registered = [] {
  add_gpu_case("S1", [] { return orbit(30); });
  add_gpu_case("S2", [] { return airborne(30); });
  add_gpu_case("S3", [] { return over_hills(orbit(30)); });
  add_gpu_case("S4", [] { return orbit(30, SarPrecision::all_double); });
  add_gpu_case("S5", [] { return with_no_double(orbit(30)); });
  for (const int heading : {0, 45, 60, 90, 135, 200}) {
    add_gpu_case("S1_heading_" + std::to_string(heading), [heading] { return orbit(heading); });
  }
  for (const int heading : {0, 45}) {
    add_gpu_case("S2_heading_" + std::to_string(heading), [heading] { return airborne(heading); });
  }
  add_gpu_case("sar_bistatic", [] { return with_receiver(orbit(30)); });
  add_gpu_case("sar_terrain_no_double", [] { return with_no_double(over_hills(orbit(30))); });
  add_gpu_case("sar_airborne_terrain", [] { return over_hills(airborne(30)); });
  add_gpu_case("sar_drone", drone);
  add_gpu_case("sar_small_image",
               [] { return Collection(test::level_grid(128, 128, 0.7), {9.6e9, 0.4}, 65536, 512, {.range = 770e3}); });
  add_gpu_case("sar_small_terrain", [] { return over_hills(spaceborne(256, 2048)); });
  add_gpu_case("sar_ragged_image", [] { return spaceborne(2049, 2048); });
  add_host_case("H9/weft", 1, host_case);
  add_host_case("H9_two_threads/weft", 2, host_case);
  add_host_case("H9_bistatic/weft", 1, [] { return with_receiver(host_case()); });
  add_host_case("H9_terrain/weft", 1, [] { return over_hills(host_case()); });
  add_host_case("H9_no_double/weft", 1, [] { return with_no_double(host_case()); });
  return true;
}();

}  // namespace
}  // namespace weft::bench
