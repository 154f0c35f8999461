#include "sarbp/measures.hpp"

#include <algorithm>
#include <cmath>

#include "common/png.hpp"
#include "dsl/executors.hpp"
#include "dsl/functions.hpp"
#include "dsl/operators.hpp"
#include "dsl/reductions.hpp"
#include "dsl/views.hpp"

namespace app {
namespace {

constexpr float least_dynamic_range = 30;
constexpr float most_dynamic_range = 70;
constexpr float typical_above_black = 15;
constexpr float darkest_power = 1e-35F;  // below any black, and much quicker than the logarithm of 0

}  // namespace

float peak_magnitude(const Tensor<cf32, 2>& image) { return Host{}.item(max(abs(image))); }

void write_picture(OutputFile& file, const Tensor<cf32, 2>& image, float peak, std::optional<double> dynamic_range) {
  Host cpu;
  const auto decibels = 10 * log10(abs2(flip(image, 0) / (peak > 0 ? peak : 1)) + darkest_power);
  const auto automatic_range = [&] {
    const float typical = cpu.item(sum(clip(decibels, -most_dynamic_range, 0))) / static_cast<float>(image.size());
    return std::clamp(typical_above_black - typical, least_dynamic_range, most_dynamic_range);
  };
  const float span = dynamic_range ? static_cast<float>(*dynamic_range) : automatic_range();
  const auto levels = astype<std::uint8_t>(255 * clip(1 + decibels / span, 0, 1) + 0.5F);
  write_png(file, {image.shape()[0], image.shape()[1], 1}, [&](index_t top, const Tensor<std::uint8_t, 2>& rows) {
    Host(1).assign(rows, slice(levels, range(top, top + rows.shape()[0]), range()));
  });
}

double signal_to_error(const Tensor<cf32, 2>& image, const Tensor<cf32, 2>& reference) {
  Host cpu;
  const auto exact = astype<cf64>(reference);
  return 10 * std::log10(cpu.item(sum(abs2(exact))) / cpu.item(sum(abs2(image - exact))));
}

}  // namespace app
