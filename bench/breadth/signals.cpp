// Transforms, filters, windows and waveforms.
#include "breadth/survey.hpp"

namespace weft::bench {

template <class Exec>
void Survey<Exec>::signals() const {
  WEFT_CASE("fft.fft(z)", fft(z));
  WEFT_CASE("fft.fft(z, None, 0)", fft(z, {}, 0));
  WEFT_CASE("fft.fft(z, columns - 3)", fft(z, columns - 3));
  WEFT_CASE("fft.fft(x)", fft(x));
  WEFT_CASE("fft.ifft(z)", ifft(z));
  WEFT_CASE("fft.rfft(x)", rfft(x));
  WEFT_CASE("fft.rfft(v)", rfft(v));
  WEFT_CASE("fft.irfft(z, columns)", irfft(z, columns));
  WEFT_CASE("fft.fft2(z)", fft2(z));
  WEFT_CASE("fft.ifft2(z)", ifft2(z));
  WEFT_CASE("fft.rfft2(x)", rfft2(x));
  WEFT_CASE("fft.irfft2(z, (rows, columns))", irfft2(z, {rows, columns}));
  WEFT_CASE("fft.dct(x)", dct(x));
  WEFT_CASE("fft.idct(x)", idct(x));
  WEFT_CASE("signal.hilbert(x)", hilbert(x));
  WEFT_SAME(unwrap(x));
  WEFT_BOTH("signal.convolve(v, h, 'same')", "np.conv1d(v[None], h[None, None], padding='same')",
            conv(v, h, Mode::same));
  WEFT_CASE("signal.correlate(z, h[None], 'same')", corr(z, h, Mode::same));
  WEFT_BOTH("signal.convolve2d(x, k, 'same')", "np.conv2d(x[None], k[None, None], padding='same')",
            conv2d(x, k, Mode::same));
  WEFT_CASE("signal.resample_poly(z, 3, 2, -1)", resample_poly(z, 3, 2));
  WEFT_CASE("signal.upfirdn(h, x, 2, 3)", upfirdn(h, x, 2, 3));
  WEFT_CASE("signal.lfilter(sos[0, :3], sos[0, 3:], v)",
            lfilter(slice(sos, 0, range(0, 3)), slice(sos, 0, range(3, 6)), v));
  WEFT_CASE("signal.sosfilt(sos, x)", sosfilt(sos, x));
  WEFT_CASE("channelize(np, fft, v, h, 8)", channelize_poly(v, h, 8));
  WEFT_CASE("synthesize(np, fft, z.reshape(-1, 8), h)", synthesize_poly(reshape(z, {-1, 8}), h, 8));

  // The peers have no streams, so they filter each chunk alone, which is no more work.
  FirFilter<Exec, float, 2> fir(exec, h);
  IirFilter<Exec, float, 2> iir(exec, sos);
  Resampler<Exec, cf32, 2> resampler(exec, 3, 2);
  Channelizer<Exec, float> channelizer(exec, h, 8);
  WEFT_CALL_BOTH("signal.convolve(x, h[None], 'same')", "np.conv1d(x[:, None], h[None, None], padding='same')",
                 fir.process(x));
  WEFT_CALL_BOTH("signal.sosfilt(sos, x)", "", iir.process(x));
  WEFT_CALL_BOTH("signal.resample_poly(z, 3, 2, -1)", "", resampler.process(z));
  WEFT_CALL_BOTH("channelize(np, fft, v, h, 8)", "channelize(np, fft, v, h, 8)", channelizer.process(v));

  WEFT_CASE("signal.welch(v)", welch(v));
  WEFT_CASE("signal.spectrogram(v)", spectrogram(v));
  WEFT_BOTH("signal.stft(v)", "np.stft(v, 256, 128, window=np.hann_window(256, **here), return_complex=True)", stft(v));
  WEFT_CASE("signal.istft(z.T[:129], noverlap=128)", istft(slice(transpose(z), range(0, 129))));
  WEFT_CALL_BOTH("signal.find_peaks(v, height=0.9)", "", find_peaks(exec, v, {.height = 0.9}));
  WEFT_CASE("np.polyval(k[0], x)", polyval(slice(k, 0), x));
  WEFT_BOTH("special.eval_legendre(8, x)", "special.legendre_polynomial_p(x, 8)", legendre(8, x));
  WEFT_CASE("special.lpmv(3, 8, x)", legendre(8, 3, x));
  WEFT_CASE("np.stack([special.lpmv(m, 3, x) for m in range(4)])", legendre_orders(3, x));
  WEFT_CASE("signal.chirp(x, 10, 1, 100)", chirp<float>(x, 10, 1, 100));
  WEFT_CASE("np.exp(2j * np.pi * 0.01 * np.arange(n, **here))", oscillator(n, 0.01));
  WEFT_CASE("fft.fftfreq(n, **here)", fftfreq(n));
  WEFT_CASE("fft.rfftfreq(n, **here)", rfftfreq(n));
  WEFT_BOTH("signal.windows.boxcar(n)", "np.ones(n, dtype=np.float64, **here)", boxcar(n));
  WEFT_CASE("signal.windows.bartlett(n, **here)", bartlett(n));
  WEFT_CASE("signal.windows.hann(n, **here)", hann(n));
  WEFT_CASE("signal.windows.hamming(n, **here)", hamming(n));
  WEFT_CASE("signal.windows.blackman(n, **here)", blackman(n));
  WEFT_CASE("signal.windows.blackmanharris(n, **here)", blackmanharris(n));
  WEFT_CASE("signal.windows.nuttall(n, **here)", nuttall(n));
  WEFT_CASE("signal.windows.flattop(n, **here)", flattop(n));
  WEFT_CASE("signal.windows.tukey(n, **here)", tukey(n));
  WEFT_CASE("signal.windows.gaussian(n, std=n / 8, **here)", gaussian(n, static_cast<double>(n) / 8));
  WEFT_CASE("signal.windows.kaiser(n, beta=8, **here)", kaiser(n, 8));
  WEFT_CASE("signal.firwin(columns, 0.2)", firwin(columns, 0.2));
}
WEFT_ON_EACH_EXECUTOR(signals);

}  // namespace weft::bench
