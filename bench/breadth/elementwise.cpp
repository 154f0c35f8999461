// Operators, elementwise functions and generators.
#include "breadth/survey.hpp"

namespace weft::bench {

template <class Exec>
void Survey<Exec>::elementwise() const {
  WEFT_OPERATOR(x + y);
  WEFT_OPERATOR(x - y);
  WEFT_OPERATOR(x * y);
  WEFT_OPERATOR(x / y);
  WEFT_OPERATOR(x % y);
  WEFT_OPERATOR(-x);
  WEFT_OPERATOR(x == y);
  WEFT_OPERATOR(x != y);
  WEFT_OPERATOR(x < y);
  WEFT_OPERATOR(x <= y);
  WEFT_OPERATOR(x > y);
  WEFT_OPERATOR(x >= y);
  WEFT_OPERATOR(i & j);
  WEFT_OPERATOR(i | j);
  WEFT_OPERATOR(i ^ j);
  WEFT_OPERATOR(~i);
  WEFT_OPERATOR(i << j);
  WEFT_OPERATOR(i >> j);
  WEFT_OPERATOR(i % j);
  WEFT_OPERATOR(z * w);
  WEFT_OPERATOR(z / w);
  WEFT_SAME(abs(x));
  WEFT_SAME(sign(x));
  WEFT_SAME(square(x));
  WEFT_SAME(reciprocal(x));
  WEFT_SAME(sqrt(x));
  WEFT_SAME(cbrt(x));
  WEFT_SAME(exp(x));
  WEFT_SAME(exp2(x));
  WEFT_SAME(expm1(x));
  WEFT_SAME(log(x));
  WEFT_SAME(log2(x));
  WEFT_SAME(log10(x));
  WEFT_SAME(log1p(x));
  WEFT_SAME(sin(x));
  WEFT_SAME(cos(x));
  WEFT_SAME(tan(x));
  WEFT_SAME(sinh(x));
  WEFT_SAME(cosh(x));
  WEFT_SAME(tanh(x));
  WEFT_SAME(arcsin(x));
  WEFT_SAME(arccos(x));
  WEFT_SAME(arctan(x));
  WEFT_SAME(arcsinh(x));
  WEFT_SAME(arctanh(x));
  WEFT_SAME(sinc(x));
  WEFT_SAME(deg2rad(x));
  WEFT_SAME(rad2deg(x));
  WEFT_SAME(floor(x));
  WEFT_SAME(ceil(x));
  WEFT_SAME(trunc(x));
  WEFT_SAME(rint(x));
  WEFT_SAME(isnan(x));
  WEFT_SAME(isinf(x));
  WEFT_SAME(isfinite(x));
  WEFT_SAME(signbit(x));
  WEFT_SAME(copysign(x, y));
  WEFT_SAME(hypot(x, y));
  WEFT_SAME(logaddexp(x, y));
  WEFT_SAME(arctan2(x, y));
  WEFT_SAME(floor_divide(x, y));
  WEFT_SAME(fmod(x, y));
  WEFT_SAME(nextafter(x, y));
  WEFT_SAME(minimum(x, y));
  WEFT_SAME(maximum(x, y));
  WEFT_SAME(fmin(x, y));
  WEFT_SAME(fmax(x, y));
  WEFT_SAME(abs(z));
  WEFT_SAME(angle(z));
  WEFT_SAME(exp(z));
  WEFT_SAME(log(z));
  WEFT_SAME(sqrt(z));
  WEFT_SAME(tanh(z));
  WEFT_SAME(arccos(z));
  WEFT_SAME(isfinite(z));
  WEFT_SAME(arccosh(x + 1));
  WEFT_SAME(floor_divide(i, j));
  WEFT_SAME(logical_xor(b, b));
  WEFT_SAME(where(b, x, y));
  WEFT_SAME(clip(x, 0.2, 0.8));
  WEFT_SAME(isclose(x, y));
  WEFT_CASE("b & b", b && b);
  WEFT_CASE("b | b", b || b);
  WEFT_CASE("~b", !b);
  WEFT_CASE("x ** y", pow(x, y));
  WEFT_CASE("x ** 2", pow(x, 2));
  WEFT_BOTH("np.conj(z)", "np.conj_physical(z)", conj(z));
  WEFT_CASE("z.real ** 2 + z.imag ** 2", abs2(z));
  WEFT_BOTH("x + 1j * y", "np.complex(x, y)", make_complex(x, y));
  WEFT_CASE("np.exp(1j * x)", expj(x));
  WEFT_BOTH("1 / np.sqrt(x)", "np.rsqrt(x)", rsqrt(x));
  WEFT_CASE("special.erf(x)", erf(x));
  WEFT_CASE("special.erfc(x)", erfc(x));
  WEFT_CASE("special.ndtr(x)", normcdf(x));
  WEFT_BOTH("x.astype(np.float16)", "x.half()", astype<f16>(x));
  WEFT_BOTH("x.astype(np.int32)", "x.int()", astype<int>(x));
  WEFT_CASE("np.ones((rows, columns), dtype=np.float32, **here)", ones<float>({rows, columns}));
  WEFT_CASE("np.arange(n, dtype=np.float32, **here)", arange<float>(static_cast<float>(n)));
  WEFT_CASE("np.linspace(0, 1, n, dtype=np.float32, **here)", linspace<float>(0, 1, n));
  WEFT_CASE("np.eye(rows, columns, dtype=np.float32, **here)", eye<float>(rows, columns));
  const Random random(1);
  WEFT_BOTH("random.random((rows, columns), np.float32)", "np.rand(rows, columns, **here)",
            random.uniform<float>({rows, columns}));
  WEFT_BOTH("random.standard_normal((rows, columns), np.float32)", "np.randn(rows, columns, **here)",
            random.normal<float>({rows, columns}));
  WEFT_BOTH("random.standard_normal((rows, 2 * columns), np.float32).view(np.complex64)",
            "np.randn(rows, columns, dtype=np.complex64, **here)", random.normal<cf32>({rows, columns}));
  WEFT_BOTH("random.integers(0, 1000, (rows, columns), np.int32)",
            "np.randint(1000, (rows, columns), dtype=np.int32, **here)",
            random.integers<int>({rows, columns}, 0, 1000));
}
WEFT_ON_EACH_EXECUTOR(elementwise);

}  // namespace weft::bench
