// An MVDR beamformer for a line of antennas: it keeps unit gain towards a weak source, and puts nulls on two jammers
// that it knows only from the data. Draws its beam pattern beside that of a fixed beam, and Capon's spectrum.
#include <cmath>
#include <cstdio>
#include <numbers>
#include <weft.hpp>

#include "common/drawing_example.hpp"

using namespace weft;

constexpr index_t antennas = 16;  // half a wavelength apart
constexpr index_t snapshots = 20000;
constexpr double angle_step = 0.1;  // degrees
constexpr index_t angles = 1801;    // from -90 to 90

struct Source {
  double degrees;
  float amplitude;  // against noise of power 1 at each antenna
};
constexpr Source sources[] = {{10, 0.5}, {-25, 100}, {22, 30}};

index_t angle_index(double degrees) { return std::lround((degrees + 90) / angle_step); }

/// The array's response to a plane wave from each angle: antennas x angles.
Tensor<cf32, 2> steering_vectors() {
  constexpr double pi = std::numbers::pi;
  const auto steering = Host{}.empty<cf32>({antennas, angles});
  for (index_t angle = 0; angle < angles; ++angle) {
    const double step = -pi * std::cos(static_cast<double>(angle) * angle_step * pi / 180);
    for (index_t antenna = 0; antenna < antennas; ++antenna) {
      steering(antenna, angle) = cf32(exp(cf64(0, step * static_cast<double>(antenna))));
    }
  }
  return steering;
}

/// Antennas x snapshots of Gaussian signals and noise.
Tensor<cf32, 2> record(const Tensor<cf32, 2>& steering) {
  const Host cpu;
  constexpr index_t count = std::size(sources);
  const auto arrivals = cpu.empty<cf32>({antennas, count});
  for (index_t k = 0; k < count; ++k) {
    for (index_t antenna = 0; antenna < antennas; ++antenna) {
      arrivals(antenna, k) = sources[k].amplitude * steering(antenna, angle_index(sources[k].degrees));
    }
  }
  Random random{1};
  const auto x = cpu.eval(random.normal<cf32>({antennas, snapshots}));
  cpu.assign(x, x + matmul(arrivals, random.normal<cf32>({count, snapshots})));
  return x;
}

template <class Exec>
std::vector<app::Panel> beamform(const Exec& exec) {
  const Host cpu;
  const auto responses = steering_vectors();
  const auto steering = exec.copy(responses);
  const auto x = exec.copy(record(responses));

  // For each angle, the weights R^-1 a / (a^H R^-1 a) pass the least power, which is 1 / (a^H R^-1 a).
  const auto whitened = exec.eval(solve(cov(x), steering));
  const auto inverse_power = exec.eval(sum(real(conj(steering) * whitened), 0));
  const index_t look = angle_index(sources[0].degrees);
  const auto weights = exec.eval(slice(whitened, range(), look) / slice(inverse_power, look));

  const auto pattern = [&](const Tensor<cf32, 1>& w, float scale) {
    return cpu.copy(exec.eval(20 * log10(scale * abs(matmul(conj(w), steering)))));
  };
  const auto adaptive = pattern(weights, 1);
  const auto fixed = pattern(slice(steering, range(), look), 1.0F / antennas);
  const auto spectrum = cpu.copy(exec.eval(-10 * log10(inverse_power)));

  for (const Source& source : sources) {
    const index_t at = angle_index(source.degrees);
    std::printf("at %+.0f degrees: power %.2f dB, gain %.2f dB, and %.2f dB for the fixed beam\n", source.degrees,
                spectrum(at), adaptive(at), fixed(at));
  }

  const app::Axis angle{"Angle from broadside", "deg", -90, 90};
  const auto curve = [](const char* name, const Tensor<float, 1>& y) {
    return app::curve_of(name, -90, angle_step, y);
  };
  return {
      app::LinePlot{"Beam pattern", angle, {"Gain", "dB", -80, 20}, {curve("fixed", fixed), curve("MVDR", adaptive)}},
      app::LinePlot{"Capon's spectrum", angle, {"Power", "dB"}, {curve("", spectrum)}}};
}

int main(int argc, char** argv) {
  return app::run_drawing_example("mvdr", "Draws the beam pattern of an adaptive beamformer.", argc, argv,
                                  [](const auto& exec) { return beamform(exec); });
}
