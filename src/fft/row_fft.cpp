#include "fft/row_fft.hpp"

#include <cmath>

#include "core/context.hpp"
#include "fft/lane_fft.hpp"
#include "fft/plan_cache.hpp"
#include "host/block_copy.hpp"
#include "host/parallel.hpp"
#include "host/scratch.hpp"

namespace weft::detail {
namespace {

/// The length of the first of two stages, or 0 if FFTW is to run.
index_t first_stage(const RowFft::Key& key) {
  constexpr index_t longest_stage = 8192;
  const index_t least = host_isa() == Isa::avx512 ? 4096 : host_isa() == Isa::avx2 ? 8192 : 65536;
  const index_t points = is_real(key.kind) ? key.length / 2 : key.length;
  if (points < least || (is_real(key.kind) && key.length % 2 != 0)) return 0;
  auto length = static_cast<index_t>(std::sqrt(static_cast<double>(points)));
  while (points % length != 0) --length;
  return length >= most_lanes<float> && points / length <= longest_stage ? length : 0;
}

/// Part by part, since GCC does not vectorise the copy of a struct.
template <class Real>
void tangle(Complex<Real>* low, Complex<Real>* high, const Complex<Real>* factors, index_t count, Real scale) {
  WEFT_SIMD
  for (index_t k = 0; k < count; ++k) {
    const Complex<Real> even = Complex<Real>(low[k].re + high[k].re, low[k].im - high[k].im) * scale;
    const Complex<Real> odd = Complex<Real>(low[k].re - high[k].re, low[k].im + high[k].im) * factors[k];
    low[k].re = even.re + odd.re;
    low[k].im = even.im + odd.im;
    high[k].re = even.re - odd.re;
    high[k].im = odd.im - even.im;
  }
}

}  // namespace

struct RowFft::ByFftw final : Method {
  ByFftw(const Key& key, const char* function) : plan(key, function) {}
  void run(void* out, void* in) const override { plan.run(out, in); }

  FftwPlan plan;
};

/// A row of A B values is a matrix, whose columns are transformed twice, with a twist and a transposition between:
///
///     y[r A + k] = exp(-2 pi j r k / (A B)) DFT_k(x[r + B n])          out[k + A m] = DFT_m(y[k + A r])
template <class Real>
class RowFft::InStages final : public Method {
 public:
  InStages(const Key& key, index_t first_length, const char* function)
      : first_({key.kind, first_length}, function),
        second_({key.kind, key.length / first_length}, function),
        twist_(second_.length, first_.length),
        threads_(key.threads) {}

  void run(void* out, void* in) const override {
    constexpr index_t size = sizeof(Complex<Real>);
    const index_t a = first_.length;
    const index_t b = second_.length;
    const SpacedRows inputs{static_cast<char*>(in), size, b * size, a, false};
    const SpacedRows turned{static_cast<char*>(out), a * size, size, a, false};
    const SpacedRows columns{static_cast<char*>(out), size, a * size, b, false};
    run_stage(first_, {turned, inputs, 0, b, 1, &twist_});
    run_stage(second_, {columns, columns, 0, a});
  }

 private:
  void run_stage(const LaneFft<Real>& fft, const typename LaneFft<Real>::Call& whole) const {
    constexpr index_t line = most_lanes<Real>;
    parallel_ranges(threads_, ceil_div(whole.last, line), [&](index_t first, index_t last) {
      Scratch scratch;
      auto part = whole;
      part.first = first * line;
      part.last = lesser(last * line, whole.last);
      fft.run(part, scratch.take<char>(fft.scratch_bytes));
    });
  }

  LaneFft<Real> first_;
  LaneFft<Real> second_;
  Twist<Real> twist_;
  int threads_;
};

/// The transform of 2h reals is that of their h pairs, whose bins k and h - k are then untangled.
template <class Real>
class RowFft::ByPairs final : public Method {
 public:
  ByPairs(const Key& key, index_t first_length, const char* function)
      : inverse_(key.kind == FftKind::real_inverse),
        half_(key.length / 2),
        scale_(inverse_ ? 1 : Real{0.5}),
        factors_(roots_of_unity<Real>(key.length, half_ / 2 + 1)),
        pairs_({inverse_ ? FftKind::inverse : FftKind::forward, key.real_size, half_, key.threads}, first_length,
               function) {
    for (Value& root : factors_) root = Value(root.im, inverse_ ? root.re : -root.re) * scale_;
  }

  void run(void* out, void* in) const override {
    auto* const bins = static_cast<Value*>(inverse_ ? in : out);
    if (!inverse_) {
      pairs_.run(out, in);
      bins[half_] = bins[0];
    }
    constexpr index_t most = 256;
    Value images[most];
    for (index_t first = 0; first < std::ssize(factors_); first += most) {
      const index_t count = lesser(most, std::ssize(factors_) - first);
      auto* const last = reinterpret_cast<char*>(bins + (half_ - first));
      copy_block(reinterpret_cast<char*>(images), {}, last, {-1}, {count}, sizeof(Value));
      Multiversioned<tangle<Real>>::best()(bins + first, images, factors_.data() + first, count, scale_);
      copy_block(last - (count - 1) * sizeof(Value), {}, reinterpret_cast<char*>(images + (count - 1)), {-1}, {count},
                 sizeof(Value));
    }
    if (inverse_) pairs_.run(out, in);
  }

 private:
  using Value = Complex<Real>;

  bool inverse_;
  index_t half_;
  Real scale_;
  std::vector<Value> factors_;
  InStages<Real> pairs_;
};

RowFft::RowFft(const Key& key, const char* function) {
  const index_t first_length = first_stage(key);
  const auto make = [&]<class Real>(Real /*type*/) -> std::unique_ptr<const Method> {
    if (first_length == 0) return std::make_unique<ByFftw>(key, function);
    if (is_real(key.kind)) return std::make_unique<ByPairs<Real>>(key, first_length, function);
    return std::make_unique<InStages<Real>>(key, first_length, function);
  };
  method_ = key.real_size == sizeof(float) ? make(0.0F) : make(0.0);
}

const char* RowFft::method_for(const Key& key) { return first_stage(key) > 0 ? "two stages in lanes" : "FFTW"; }

std::shared_ptr<const RowFft> cached_row_fft(const Evaluation& evaluation, const RowFft::Key& key) {
  return evaluation.context().cache<PlanCache<RowFft::Key, RowFft>>().get(key, evaluation.function());
}

}  // namespace weft::detail
