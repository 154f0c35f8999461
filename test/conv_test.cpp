/// @file
/// `conv`, `corr`, `conv2d` and `FirFilter` against SciPy, by every method.
#include "dsl/conv.hpp"

#include <cmath>

#include "dsl/fir.hpp"
#include "support/allocations.hpp"
#include "support/layouts.hpp"
#include "support/scipy.hpp"

namespace weft::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr Mode modes[] = {Mode::full, Mode::same, Mode::valid};
constexpr ConvMethod methods[] = {ConvMethod::automatic, ConvMethod::direct, ConvMethod::fft};

std::string quoted(Mode mode) { return mode == Mode::full ? "'full'" : mode == Mode::same ? "'same'" : "'valid'"; }

/// Python for `function` of the operands a and b, along `axis` and batched over the others.
std::string along(const std::string& function, Mode mode, int axis = -1, const std::string& method = "direct") {
  const std::string at = std::to_string(axis);
  return "np.moveaxis(np.vectorize(lambda x, h: signal." + function + "(x, h, " + quoted(mode) + ", '" + method +
         "'), signature='(n),(k)->(m)')(np.moveaxis(a, " + at + ", -1), np.moveaxis(b, " + at + ", -1)), -1, " + at +
         ")";
}

std::string over_planes(Mode mode) {
  return "np.vectorize(lambda x, h: signal.convolve2d(x, h, " + quoted(mode) +
         "), signature='(i,j),(k,l)->(m,n)')(a, b)";
}

template <class T>
constexpr double tolerance = sizeof(detail::real_t<T>) == sizeof(float) ? 3e-6 : 1e-14;

/// Random numbers behind a random view.
template <class T, class Exec>
Tensor<T, 3> scattered(const Exec& exec, Random& random, const Shape<3>& shape) {
  const auto view = random_view<T>(exec, random, shape).tensor;
  exec.assign(view, random_tensor<T>(exec, shape, random()));
  return view;
}

/// Checks `make(method)` for both methods, into a random view, whose surroundings must not change.
template <class Exec, class Make>
void expect_both_methods(const Exec& exec, Random& random, const std::string& python, const auto& x, const auto& h,
                         const Make& make) {
  using T = typename decltype(make(ConvMethod::direct))::value_type;
  const auto expected = scipy<T, 3>(python, x, h);
  for (const ConvMethod method : {ConvMethod::direct, ConvMethod::fft}) {
    SCOPED_TRACE(detail::join({python, " of ", detail::Dims(x.shape()), " and ", detail::Dims(h.shape()), " by method ",
                               static_cast<int>(method)}));
    const auto out = random_view<T>(exec, random, expected.shape());
    const auto before = exec.copy(out.tensor);
    exec.assign(out.tensor, make(method));
    if constexpr (detail::Whole<T>) {
      EXPECT_TRUE(elements(out.tensor) == elements(expected));
    } else {
      // A few outputs may all be small by chance.
      EXPECT_TRUE(agrees(out.tensor, expected, tolerance<T> * (expected.size() < 8 ? 100 : 1)));
    }
    exec.assign(out.tensor, before);
    EXPECT_TRUE(elements(out.storage) == out.mirror);
  }
}

index_t random_length(Random& random, index_t longest) {
  const index_t limits[] = {1, 4, 20, 70, longest / 8, longest};
  return between(random, 1, std::min(longest, limits[between(random, 0, 5)]));
}

template <class X, class H, class Exec>
void check_lines(const Exec& exec, int cases) {
  Random random(sizeof(X) * 100 + sizeof(H));
  for (int k = 0; k < cases; ++k) {
    const auto axis = static_cast<int>(between(random, 0, 2));
    const Shape<3> batch = random_shape<3>(random, 50);
    Shape<3> x_shape = broadcastable(random, batch);
    Shape<3> h_shape = k % 2 == 0 ? Shape<3>{1, 1, 1} : broadcastable(random, batch);
    const bool many = batch[0] * batch[1] * batch[2] > 6 * batch[axis];
    x_shape[axis] = random_length(random, many ? 700 : 6000);
    h_shape[axis] = random_length(random, many ? 200 : 1500);
    const auto x = scattered<X>(exec, random, x_shape);
    const auto h = scattered<H>(exec, random, h_shape);
    const Mode mode = modes[k % 3];
    const std::string widen = detail::Whole<X> && detail::Whole<H> ? "a.astype(int), b.astype(int)" : "a, b";
    const auto python = [&](const char* name) {
      return "(lambda a, b: " + along(name, mode, axis) + ")(" + widen + ")";
    };
    if (k % 5 < 3) {
      expect_both_methods(exec, random, python("convolve"), x, h,
                          [&](ConvMethod m) { return conv(x, h, mode, axis, m); });
    } else {
      expect_both_methods(exec, random, python("correlate"), x, h,
                          [&](ConvMethod m) { return corr(x, h, mode, axis, m); });
    }
  }
}

template <class X, class H, class Exec>
void check_planes(const Exec& exec, int cases) {
  Random random(sizeof(X) * 100 + sizeof(H));
  for (int k = 0; k < cases; ++k) {
    const index_t batch = between(random, 1, 3);
    const Shape<3> x_shape{k % 5 == 4 ? 1 : batch, random_length(random, 45), random_length(random, 600)};
    const Shape<3> h_shape{k % 2 == 0 ? 1 : batch, random_length(random, 40), random_length(random, 70)};
    const bool nested = (x_shape[1] - h_shape[1]) * (x_shape[2] - h_shape[2]) >= 0;
    const Mode mode = modes[k % (nested ? 3 : 2)];
    const auto x = scattered<X>(exec, random, x_shape);
    const auto h = scattered<H>(exec, random, h_shape);
    const std::string widen = detail::Whole<X> && detail::Whole<H> ? "a.astype(int), b.astype(int)" : "a, b";
    expect_both_methods(exec, random, "(lambda a, b: " + over_planes(mode) + ")(" + widen + ")", x, h,
                        [&](ConvMethod method) { return conv2d(x, h, mode, method); });
  }
}

template <class X, class H, class Exec>
void check_types(const Exec& exec, int cases) {
  check_lines<X, H>(exec, cases);
  check_planes<X, H>(exec, cases / 2);
}

WEFT_TEST_SUITE(Conv);

TYPED_TEST(Conv, GivesTheTextbookValues) {
  const auto& exec = this->exec();
  const auto x = vector_on<float>(exec, {1, 2, 3});
  const auto h = vector_on<float>(exec, {0, 1, 0.5});
  EXPECT_THAT(values(exec, conv(x, h)), ElementsAre(0, 1, 2.5, 4, 1.5));
  EXPECT_THAT(values(exec, conv(x, h, Mode::same)), ElementsAre(1, 2.5, 4));
  EXPECT_THAT(values(exec, corr(x, h, Mode::valid)), ElementsAre(3.5));
  exec.assign(x, conv(x, h, Mode::same));
  EXPECT_THAT(elements(x), ElementsAre(1, 2.5, 4));

  const auto columns = exec.copy(reshape(vector_on<float>(exec, {1, 10, 2, 20}), {2, 2}));
  EXPECT_THAT(values(exec, conv(columns, h, Mode::full, 0)), ElementsAre(0, 0, 1, 10, 2.5, 25, 1, 10));
}

TYPED_TEST(Conv, FollowsSciPyForEveryShapeLayoutAndType) {
  const auto& exec = this->exec();
  check_types<float, float>(exec, 60);
  check_types<cf32, cf32>(exec, 20);
  check_types<cf32, float>(exec, 20);
  check_types<float, cf32>(exec, 20);
  check_types<double, double>(exec, 12);
  check_types<cf64, cf64>(exec, 12);
  check_types<cf64, double>(exec, 12);
  check_types<double, cf64>(exec, 12);
  check_types<ci16, float>(exec, 12);
  check_types<std::int8_t, float>(exec, 12);
}

TYPED_TEST(Conv, IsExactForIntegers) {
  check_types<std::int16_t, std::int64_t>(this->exec(), 12);
  check_types<std::int64_t, std::int64_t>(this->exec(), 12);
}

template <class X, class H>
using result_t = typename decltype(conv(Tensor<X, 1>(), Tensor<H, 1>()))::value_type;

static_assert(std::is_same_v<result_t<std::uint8_t, bool>, std::int64_t>);
static_assert(std::is_same_v<result_t<std::int16_t, float>, float>);
static_assert(std::is_same_v<result_t<int, float>, double>);
static_assert(std::is_same_v<result_t<f16, f16>, float>);
static_assert(std::is_same_v<result_t<ci16, std::int16_t>, cf32>);
static_assert(std::is_same_v<result_t<cf32, double>, cf64>);

/// Random numbers, among which are NaNs, a run of them, and infinities of both signs.
template <class T, class Exec>
Tensor<T, 3> spoiled(const Exec& exec, Random& random, const Shape<3>& shape) {
  const auto x = random_tensor<T>(Host{1}, shape, random());
  const auto somewhere = [&] { return between(random, 0, x.size() - 1); };
  const index_t pair = somewhere();
  x.data()[pair] = INFINITY;
  x.data()[std::min(pair + 3, x.size() - 1)] = -INFINITY;
  x.data()[somewhere()] = NAN;
  x.data()[0] = NAN;
  x.data()[x.size() - 1] = INFINITY;
  const index_t corner = somewhere();
  for (index_t k = 0; k < 9; ++k) x.data()[(corner + k / 3 * shape[2] + k % 3) % x.size()] = NAN;
  return exec.copy(x);
}

template <class X, class H, class Exec>
void check_spoiled(const Exec& exec) {
  Random random(3);
  for (const index_t taps : {1, 6, 17, 301}) {
    const auto x = spoiled<X>(exec, random, {1, 2, 5000});
    const auto h = random_tensor<H>(exec, {1, 1, taps}, 1);
    expect_both_methods(exec, random, along("convolve", Mode::same), x, h,
                        [&](ConvMethod method) { return conv(x, h, Mode::same, method); });
  }
  // A signal that is shorter than its taps takes their place in the kernels.
  const auto brief = spoiled<X>(exec, random, {1, 5, 200});
  const auto longer = random_tensor<H>(exec, {1, 1, 900}, 2);
  expect_both_methods(exec, random, along("convolve", Mode::full), brief, longer,
                      [&](ConvMethod method) { return conv(brief, longer, Mode::full, method); });

  const auto image = spoiled<X>(exec, random, {2, 30, 50});
  for (const Shape<3>& shape : {Shape<3>{1, 3, 3}, {2, 10, 7}, {1, 31, 55}}) {
    const auto h = random_tensor<H>(exec, shape, 3);
    expect_both_methods(exec, random, over_planes(Mode::same), image, h,
                        [&](ConvMethod method) { return conv2d(image, h, Mode::same, method); });
  }
}

TYPED_TEST(Conv, KeepsNanAndInfinityToTheirWindows) {
  check_spoiled<float, float>(this->exec());
  check_spoiled<cf32, cf32>(this->exec());
}

TYPED_TEST(Conv, KeepsAHugeFillValueToItsWindow) {
  const auto& exec = this->exec();
  const auto staged = random_tensor<float>(Host{1}, {1, 50, 60}, 1);
  staged(0, 2, 3) = -3e38F;
  const auto x = exec.copy(staged);
  const auto h = random_tensor<float>(exec, {1, 9, 9}, 2);
  const auto expected = scipy<float, 3>(over_planes(Mode::full), x, h);
  const auto y = exec.eval(conv2d(x, h, Mode::full, ConvMethod::fft));
  EXPECT_TRUE(agrees(y, expected, 1e-6));
  EXPECT_TRUE(agrees(slice(y, 0, range(11, none)), slice(expected, 0, range(11, none)), 1e-6));
}

TYPED_TEST(Conv, TakesLargeSizes) {
  const auto& exec = this->exec();
  const auto check = [&](const Shape<3>& x_shape, const Shape<3>& h_shape) {
    const auto x = random_tensor<float>(exec, x_shape, 1);
    const auto h = random_tensor<float>(exec, h_shape, 2);
    const auto expected = scipy<float, 3>("signal.fftconvolve(a, b, 'valid', axes=(1, 2))", x, h);
    for (const ConvMethod method : {ConvMethod::direct, ConvMethod::fft}) {
      const auto y = h_shape[1] == 1 ? conv(x, h, Mode::valid, method) : conv2d(x, h, Mode::valid, method);
      EXPECT_TRUE(agrees(exec.eval(y), expected, 3e-6));
    }
  };
  check({66'000, 1, 4}, {66'000, 1, 2});
  check({66'000, 2, 2}, {1, 2, 2});
  check({3, 300, 400}, {3, 4, 5});

  // Samples times taps pass 2^32.
  const auto x = random_tensor<float>(exec, {1, 1, 150'000}, 7);
  const auto h = random_tensor<float>(exec, {1, 1, 100'000}, 8);
  EXPECT_TRUE(agrees(exec.eval(conv(x, h)), scipy<float, 3>("signal.fftconvolve(a, b)", x, h), 3e-6));
}

TYPED_TEST(Conv, GivesEachRowOfALargeBatchItsTaps) {
  const auto& exec = this->exec();
  Random random(11);
  for (int k = 0; k < 12; ++k) {
    const Shape<3> shape{between(random, 2, 4), between(random, 3, k % 2 == 0 ? 40 : 5), k % 2 == 0 ? 300 : 9000};
    const auto x = scattered<std::int16_t>(exec, random, shape);
    const Shape<3> taps{k % 3 == 0 ? shape[0] : 1, k % 3 == 1 ? shape[1] : 1, between(random, 20, 150)};
    const auto h = random_tensor<float>(exec, taps, k);
    const Mode mode = modes[k / 4];
    expect_both_methods(exec, random, along("convolve", mode), x, h,
                        [&](ConvMethod method) { return conv(x, h, mode, method); });
  }
}

TYPED_TEST(Conv, ReachesOffsetsPast32Bits) {
  const auto& exec = this->exec();
  // Only the pages that are touched take the host's memory.
  constexpr index_t far = (index_t{1} << 31) + 5;
  const auto storage = exec.template empty<std::int8_t>({2 * far + 100});
  const Tensor<std::int8_t, 3> x(storage.data(), {1, 3, 100}, {0, far, 1}, storage.buffer());
  exec.assign(x, random_tensor<std::int8_t>(exec, x.shape(), 1));
  const auto h = random_tensor<float>(exec, {1, 3, 3}, 2);
  const auto line = random_tensor<float>(exec, {1, 2, 1}, 3);
  Random random(5);
  expect_both_methods(exec, random, along("convolve", Mode::full), x, h,
                      [&](ConvMethod method) { return conv(x, h, Mode::full, method); });
  expect_both_methods(exec, random, along("convolve", Mode::full, 1), x, line,
                      [&](ConvMethod method) { return conv(x, line, Mode::full, 1, method); });
  expect_both_methods(exec, random, over_planes(Mode::full), x, h,
                      [&](ConvMethod method) { return conv2d(x, h, Mode::full, method); });
}

TYPED_TEST(Conv, ChoosesItsMethodByTheTaps) {
  const auto& exec = this->exec();
  const auto x = exec.template empty<float>({1, 2048, 2048});
  const auto taps = [&](index_t rows, index_t columns) { return slice(x, range(), range(0, rows), range(0, columns)); };
  EXPECT_THAT(exec.explain(conv(x, taps(1, 5))), HasSubstr("direct convolution"));
  EXPECT_THAT(exec.explain(conv(x, taps(1, 5), Mode::full, ConvMethod::fft)), Not(HasSubstr("direct convolution")));
  EXPECT_THAT(exec.explain(conv(x, taps(1, 1000))), Not(HasSubstr("direct convolution")));
  EXPECT_THAT(exec.explain(conv(x, taps(1, 1000), Mode::full, ConvMethod::direct)), HasSubstr("direct convolution"));
  EXPECT_THAT(exec.explain(conv2d(x, taps(5, 5))), HasSubstr("direct convolution"));
  EXPECT_THAT(exec.explain(conv2d(x, taps(99, 99))), Not(HasSubstr("direct convolution")));
  EXPECT_EQ(count_lines(exec.explain(conv2d(x, taps(5, 5))), "temporary"), 0);
}

TYPED_TEST(Conv, TakesEmptyAxesAndRefusesBadShapes) {
  const auto& exec = this->exec();
  const auto of = [&](index_t a, index_t b, index_t c) { return exec.template empty<float>({a, b, c}); };
  EXPECT_THAT(exec.eval(conv(of(0, 2, 5), of(1, 1, 3))).shape(), ElementsAre(0, 2, 7));
  EXPECT_THAT(exec.eval(conv(of(2, 0, 500), of(1, 1, 300))).shape(), ElementsAre(2, 0, 799));
  EXPECT_THAT(exec.eval(conv(of(1, 2, 0), of(1, 1, 3))).shape(), ElementsAre(1, 2, 0));
  EXPECT_ERROR("conv: a signal of shape (1, 2, 5) and taps of shape (1, 1, 0): there are no taps",
               conv(of(1, 2, 5), of(1, 1, 0)));
  EXPECT_ERROR("do not broadcast", corr(of(1, 2, 5), of(1, 3, 2)));
  EXPECT_ERROR("conv: axis 3", conv(of(1, 2, 5), of(1, 1, 2), Mode::full, 3));
  EXPECT_ERROR("lacks the axis", conv(of(2, 2, 5), slice(of(1, 2, 5), 0), Mode::full, 0));
  EXPECT_ERROR("cover the other", conv2d(of(1, 2, 5), of(1, 3, 3), Mode::valid));
  const auto endless = broadcast_to(of(1, 1, 1), {index_t{1}, index_t{1}, INT64_MAX - 1});
  EXPECT_ERROR("too many outputs", conv(endless, endless));
}

template <class T, class Tap, class Stored, class H, class Exec>
void check_streams(const Exec& exec) {
  Random random(6);
  for (int k = 0; k < 18; ++k) {
    const index_t length = random_length(random, 6000);
    const Mode mode = modes[k % 3];
    const auto x = scattered<Stored>(exec, random, {2, between(random, 1, 9), length});
    const auto h = random_tensor<H>(Host{1}, {1, k % 2 == 0 ? 1 : x.shape()[1], random_length(random, 1500)}, k);
    FirFilter<Exec, T, 3, Tap> filter(exec, h, mode, methods[k / 3 % 3]);
    using Out = typename decltype(filter)::value_type;
    const auto expected = scipy<Out, 3>(along("convolve", mode), x, h);
    for (int signal = 0; signal < 2; ++signal) {
      const auto y = exec.template empty<Out>(expected.shape());
      const auto from = [](const auto& all, index_t start, Bound stop) {
        return slice(all, range(), range(), range(start, stop));
      };
      index_t done = 0;
      while (filter.position() < length) {
        const index_t count = std::min(length - filter.position(), random_length(random, 3000) - between(random, 0, 1));
        const index_t announced = filter.outputs_for(count);
        const auto chunk = from(x, filter.position(), filter.position() + count);
        ASSERT_EQ(filter.process(from(y, done, none), chunk).shape()[2], announced);
        done += announced;
      }
      EXPECT_EQ(done + filter.flush(from(y, done, none)).shape()[2], y.shape()[2]);
      EXPECT_TRUE(agrees(y, expected, tolerance<Out>)) << "case " << k;
    }
  }
}

TYPED_TEST(Conv, StreamsGiveTheOneShotResult) {
  check_streams<float, float, float, float>(this->exec());
  check_streams<cf32, float, ci16, float>(this->exec());
  check_streams<double, cf64, double, cf64>(this->exec());
}

TYPED_TEST(Conv, StreamsAllocateNothingInSteadyState) {
  const auto& exec = this->exec();
  const auto chunk = random_tensor<float>(exec, {1, 2, 30'000}, 1);
  const auto room = exec.template empty<float>(chunk.shape());
  for (const index_t taps : {15, 1000, 20'000}) {
    for (const ConvMethod method : {ConvMethod::direct, ConvMethod::fft}) {
      if (taps > 1000 && method == ConvMethod::direct) continue;
      FirFilter<TypeParam, float, 3> filter(exec, random_tensor<float>(exec, {1, 1, taps}, 2), Mode::full, method);
      const auto process = [&] {
        for (int i = 0; i < 2; ++i) filter.process(room, chunk);
      };
      process();
      EXPECT_EQ(allocations_in(process), 0) << taps << " taps, method " << static_cast<int>(method);
    }
  }
}

TYPED_TEST(Conv, StreamsRefuseBadTapsAndChunks) {
  const auto& exec = this->exec();
  using Filter = FirFilter<TypeParam, float, 3>;
  EXPECT_ERROR("FirFilter: taps of shape (1, 1, 0)", Filter(exec, exec.template empty<float>({1, 1, 0})));
  Filter filter(exec, random_tensor<float>(exec, {1, 2, 4}, 1));
  EXPECT_ERROR("do not broadcast", filter.process(exec.template empty<float>({1, 3, 10})));
  EXPECT_EQ(filter.position(), 0);
}

}  // namespace
}  // namespace weft::test
