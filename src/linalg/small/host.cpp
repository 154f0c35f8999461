// The host's team: each lane of a vector register has a job of its own.
#include "core/sharing.hpp"
#include "host/lanes.hpp"
#include "host/scratch.hpp"
#include "linalg/small/methods.hpp"

namespace weft::detail::solvers {
namespace {

template <class T, class Vector>
struct LaneTeam {
  using Scalar = T;
  using Real = Vector;
  using Number = Either<is_complex<T>, Complex<Vector>, Vector>;
  using Part = real_t<T>;

  struct Member {
    static constexpr bool live = true;
    index_t job;
    int lane;

    WEFT_INLINE Part get(const Vector& x) const { return reinterpret_cast<const Part*>(&x)[lane]; }
    WEFT_INLINE T get(const Complex<Vector>& z) const { return {get(z.re), get(z.im)}; }
    WEFT_INLINE void set(Vector& x, Part value) const { reinterpret_cast<Part*>(&x)[lane] = value; }
    WEFT_INLINE void set(Complex<Vector>& z, T value) const {
      set(z.re, value.re);
      set(z.im, value.im);
    }

    template <class Body>
    WEFT_FLATTEN void each(int count, const Body& body) const {
      for (int i = 0; i < count; ++i) body(i);
    }

    template <class Body>
    WEFT_FLATTEN void each(const MatrixLayout& layout, const Body& body) const {
      for (int i = 0; i < layout.rows; ++i) {
        for (int j = 0; j < layout.columns; ++j) body(i, j);
      }
    }
  };

  index_t first_job;
  int members;

  template <class Function, class... Reals>
  static WEFT_FLATTEN Vector lanewise(const Function& function, const Reals&... x) {
    Part results[Vector::count];
#pragma GCC unroll 1  // or GCC unrolls it before it can vectorise it
    for (int lane = 0; lane < Vector::count; ++lane) results[lane] = function(x.vector[lane]...);
    return Vector::load(results);
  }

  template <class Body>
  WEFT_FLATTEN void each(int count, const Body& body) const {
    for (int i = 0; i < count; ++i) body(i);
  }

  template <class Body>
  WEFT_FLATTEN void each_strand(int count, const Body& body) const {
    for (int i = 0; i < count; ++i) body(i, Strand{0, 1});
  }

  template <class Body>
  WEFT_FLATTEN void each_member(const Body& body) const {
    for (int lane = 0; lane < members; ++lane) body(Member{first_job + lane, lane});
  }

  WEFT_INLINE bool any(const Vector& x) const {
    bool found = false;
    for (int lane = 0; lane < members; ++lane) found = found || x.vector[lane] != 0;
    return found;
  }

  static void run(const SmallJobs* shared, index_t first, index_t last, void* memory) {
    const SmallJobs jobs = *shared;  // which no store can alias
    for (; first < last; first += Vector::count) {
      const LaneTeam team{first, static_cast<int>(lesser<index_t>(Vector::count, last - first))};
      // Idle lanes might hold subnormal numbers, which are slow.
      if (team.members < Vector::count) std::memset(memory, 0, jobs.entries() * sizeof(Number));
      run_jobs(team, jobs, static_cast<Number*>(memory));
    }
  }
};

template <class Real, class Vector>
using ComplexLaneTeam = LaneTeam<Complex<Real>, Vector>;

}  // namespace

void run_on_host(const Evaluation& evaluation, const SmallJobs& jobs, Element element) {
  const auto run = element.visit_real([&]<class Real>(Real /*type*/) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    // Instrumenting a copy for each instruction set takes GCC minutes.
    return element.complex ? ComplexLaneTeam<Real, Lanes<Real, 16>>::run : LaneTeam<Real, Lanes<Real, 16>>::run;
#else
    return element.complex ? with_widest_lanes<ComplexLaneTeam, Real>() : with_widest_lanes<LaneTeam, Real>();
#endif
  });
  constexpr index_t widest = 64;
  const index_t lanes = widest / element.real().size;
  const index_t entries = jobs.entries();
  share_among_threads(evaluation, ceil_div(jobs.count(), lanes), entries * lanes, [&](index_t first, index_t last) {
    Scratch scratch;
    run(&jobs, first * lanes, lesser(last * lanes, jobs.count()), scratch.take<char>(entries * lanes * element.size));
  });
}

}  // namespace weft::detail::solvers
