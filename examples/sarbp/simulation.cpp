// The echoes that an X-band satellite would record from the painted scene.
//
// From orbit the waves are plane, so at frequency f a pulse from the direction u measures the scene's Fourier
// transform at 2 f u / c. The track keeps u.x constant. The sum along x is then one FFT for all pulses, and the sum
// along y is a DFT whose step grows with f.
#include <cmath>
#include <numbers>

#include "sarbp/pulses_in_memory.hpp"
#include "sarbp/scene.hpp"
#include "weft.hpp"

namespace app {
namespace {

constexpr double carrier = 9.6e9;
constexpr double distance = 600e3;
constexpr double look_x = 0.75;  // the cosine of the grazing angle
constexpr double pixel = 0.5;

// More than the scene has columns and rows, or its edges would wrap around.
constexpr index_t frequencies = 800;
constexpr index_t pulses = 512;

// These steps make the resolution one pixel each way.
constexpr double frequency_step = speed_of_light / (2 * look_x * pixel * frequencies);
constexpr double look_y_step = speed_of_light / (2 * carrier * pixel * pulses);

/// -count / 2, ..., count / 2 - 1.
auto centered(index_t count) { return arange<double>(count) - static_cast<double>(count) / 2; }

Tensor<double, 2> track(Host& cpu) {
  const auto look_y = look_y_step * centered(pulses);
  auto positions = cpu.empty<double>({pulses, 3});
  cpu.assign(slice(positions, range(), 0), distance * look_x);
  cpu.assign(slice(positions, range(), 1), distance * look_y);
  cpu.assign(slice(positions, range(), 2), distance * sqrt(1 - look_x * look_x - look_y * look_y));
  return positions;
}

Tensor<cf32, 2> echoes(Host& cpu, const Tensor<cf32, 2>& scene) {
  const index_t beside = (frequencies - scene.shape()[1]) / 2;
  const auto rows = ifftshift(pad(scene, {{0, 0}, {beside, beside}}), 1);
  const auto by_frequency = transpose(cpu.eval(fftshift(ifft(rows, frequencies, 1, Norm::forward), 1)));

  // Bluestein's identity, p y = (p^2 + y^2 - (p - y)^2) / 2, turns the stretched DFT into a convolution with a chirp.
  const auto stretch = reshape(1 + frequency_step / carrier * centered(frequencies), {frequencies, 1});
  const auto n = centered(2 * pulses);
  const auto chirp = cpu.eval(astype<cf32>(expj(std::numbers::pi / pulses * stretch * n * n)));
  const index_t margin = pulses - scene.shape()[0] / 2;
  const auto signal = pad(by_frequency, {{0, 0}, {margin, margin}}) * chirp;
  const auto by_pulse = cpu.eval(chirp * ifft(fft(signal) * fft(ifftshift(conj(chirp), 1))));

  // The beam fades towards the ends of the aperture, which keeps bright targets from streaking along the track.
  const auto beam = hamming<float>(pulses);
  return cpu.eval(transpose(beam * slice(by_pulse, range(), range(pulses / 2, pulses / 2 + pulses))));
}

}  // namespace

std::unique_ptr<PulseSource> simulate_collection() {
  Host cpu;
  const Tensor<cf32, 2> scene = paint_scene();
  const auto [rows, columns] = scene.shape();
  const Sampling sampling{Domain::frequency, frequencies, carrier, look_x * pixel, -1};
  const PixelGrid grid{.rows = rows,
                       .columns = columns,
                       .origin = {-pixel * static_cast<double>(columns) / 2, -pixel * static_cast<double>(rows) / 2, 0},
                       .row_step = {0, pixel, 0},
                       .column_step = {pixel, 0, 0}};
  return std::make_unique<PulsesInMemory>(sampling, track(cpu), echoes(cpu, scene), grid);
}

}  // namespace app
