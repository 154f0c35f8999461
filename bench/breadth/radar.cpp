// Backprojection and ambiguity functions. The peers' forms are in breadth_radar.py.
#include "breadth/survey.hpp"

namespace weft::bench {

template <class Exec>
void Survey<Exec>::radar() const {
  const index_t pulses = std::min<index_t>(rows, 64);
  const Tensor<cf32, 2> profiles = slice(z, range(0, pulses));
  const Tensor<double, 2> track = exec.template empty<double>({pulses, 3});
  exec.assign(track, 7000.0);
  exec.assign(slice(track, range(), 1), arange<double>(pulses));
  const PixelGrid grid{(rows + 7) / 8, columns / 8, {}, {0, 0.5, 0}, {0.5, 0, 0}};
  const Tensor<float, 2> heights = slice(x, range(0, grid.rows), range(0, grid.columns));
  const SarParams x_band{9.6e9, 0.4};
  const Tensor<cf32, 1> pulse = slice(z, 0, range(0, columns / 4));
  const Tensor<cf32, 1> wave = slice(Tensor<cf32, 1>(flatten(z)), range(0, n / 16));

  WEFT_CASE("radar.backproject(np, z[:64], track, 9900, north, east, 0, **here)",
            sar_bp(profiles, track, 9900, grid, x_band));
  WEFT_CASE("radar.backproject(np, z[:64], track, 9900, north, east, x[:len(north), :len(east)], **here)",
            sar_bp(profiles, track, 9900, terrain(grid, heights), x_band));
  WEFT_CASE("radar.ambiguity(np, fft, z[0, : columns // 4], **here)", ambgfun(pulse));
  WEFT_CASE("radar.delay_cut(np, fft, wave, 2.5, **here)", ambgfun(wave, DelayCut{2.5}));
  WEFT_CASE("radar.doppler_cut(np, fft, wave, 0.1, **here)", ambgfun(wave, DopplerCut{0.1}));
}

WEFT_ON_EACH_EXECUTOR(radar);

}  // namespace weft::bench
