/// @file
/// A source that holds all of its pulses.
#pragma once

#include <utility>

#include "dsl/executors.hpp"
#include "dsl/functions.hpp"
#include "dsl/reductions.hpp"
#include "dsl/views.hpp"
#include "sarbp/pulses.hpp"

namespace app {

/// Pulses whose phase is referred to the origin, so that the reference range is the antenna's distance from it.
class PulsesInMemory : public PulseSource {
 public:
  PulsesInMemory(const Sampling& sampling, Tensor<double, 2> positions, Tensor<cf32, 2> samples,
                 const std::optional<PixelGrid>& grid = std::nullopt)
      : sampling_(sampling),
        positions_(std::move(positions)),
        ranges_(Host{}.eval(sqrt(sum(positions_ * positions_, {1})))),
        samples_(std::move(samples)),
        grid_(grid) {}

  index_t size() const override { return ranges_.size(); }
  Sampling sampling() const override { return sampling_; }
  std::optional<PixelGrid> grid() const override { return grid_; }

  PulseBlock read(index_t first, index_t count, void* room) const override {
    const auto pulses = range(first, first + count);
    const Tensor<cf32, 2> samples = slice(samples_, pulses, range());
    Host(1).copy(view(static_cast<cf32*>(room), samples.shape()), samples);
    return {sampling_, slice(positions_, pulses, range()), slice(ranges_, pulses)};
  }

 private:
  Sampling sampling_;
  Tensor<double, 2> positions_;
  Tensor<double, 1> ranges_;
  Tensor<cf32, 2> samples_;
  std::optional<PixelGrid> grid_;
};

}  // namespace app
