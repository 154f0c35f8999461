// Views, as copies, and gathers and scatters.
#include "breadth/survey.hpp"

namespace weft::bench {

template <class Exec>
void Survey<Exec>::views() const {
  WEFT_CASE("dense(x)", x);
  WEFT_CASE("dense(x[1:, 1:])", slice(x, range(1, none), range(1, none)));
  WEFT_CASE("dense(x.T)", transpose(x));
  WEFT_BOTH("dense(x[:, ::-1])", "x.flip(1)", flip(x, 1));
  WEFT_CASE("dense(x.T).reshape(-1)", flatten(transpose(x)));
  WEFT_CASE("dense(np.diagonal(x))", diagonal(x));
  WEFT_CASE("dense(z.real)", real(z));
  WEFT_CASE("dense(np.broadcast_to(row, (rows, columns)))", broadcast_to(row, {rows, columns}));
  WEFT_BOTH("dense(np.lib.stride_tricks.sliding_window_view(x, 4, -1))", "dense(x.unfold(-1, 4, 1))",
            sliding_window(x, 4));
  WEFT_BOTH("np.pad(x, 2)", "np.nn.functional.pad(x, (2, 2, 2, 2))", pad(x, 2));
  WEFT_BOTH("np.pad(x, 2, 'reflect')", "np.nn.functional.pad(x[None], (2, 2, 2, 2), 'reflect')",
            pad(x, 2, PadMode::reflect));
  WEFT_SAME(roll(x, 5, 1));
  WEFT_CASE("fft.fftshift(x)", fftshift(x));
  WEFT_CASE("np.tile(x, (1, 2))", tile(x, {1, 2}));
  WEFT_BOTH("np.repeat(x, 2, 1)", "x.repeat_interleave(2, 1)", repeat(x, 2, 1));
  WEFT_CASE("np.stack((x, 0 * x), 2)", upsample(x, 2));
  WEFT_CASE("np.concatenate((x, y), 1)", concat(x, y, 1));
  WEFT_CASE("np.stack((x, y), 2)", stack(x, y, 2));
  WEFT_CASE("np.kron(x, dense(k[:2, :2]))", kron(x, slice(k, range(0, 2), range(0, 2))));
  WEFT_CASE("linalg.toeplitz(row)", toeplitz(row));
  WEFT_BOTH("np.take(x, picks, 1)", "x.index_select(1, picks)", take(x, picks, 1));
  WEFT_BOTH("np.take_along_axis(x, i, 1)", "x.gather(1, i)", take_along_axis(x, i, 1));
  WEFT_CALL_BOTH("y.__setitem__((slice(None), picks), x)", "y.__setitem__((slice(None), picks), x)",
                 exec.assign(take(y, picks, 1), x));
  WEFT_CALL_BOTH("np.copyto(y, x, where=b)", "np.where(b, x, y, out=y)", exec.assign(masked(y, b), x));
}
WEFT_ON_EACH_EXECUTOR(views);

}  // namespace weft::bench
