// A GPU's team: a few threads with one job in shared memory. All the teams of a block keep in step.
#include "kernels/gpu/launch.hpp"
#include "kernels/gpu/portability.hpp"
#include "linalg/small/methods.hpp"

namespace weft::detail::solvers {
namespace {

constexpr int min_block_threads = 64;
constexpr int max_block_threads = 256;
/// With fewer, a multiprocessor of an H100 mostly waits.
constexpr index_t enough_threads = 448;

struct Launch {
  SmallJobs jobs;
  index_t first_job;
  int across;  ///< A team's threads that take columns or pairs.
  int deep;    ///< Those that share each one's loop.
};

template <class T>
struct ThreadTeam {
  using Scalar = T;
  using Real = real_t<T>;
  using Number = T;

  struct Member {
    index_t job;
    bool live;
    Strand across;
    Strand deep;

    template <class Value>
    static WEFT_DEVICE Value get(const Value& x) {
      return x;
    }
    static WEFT_DEVICE void set(T& x, T value) { x = value; }

    template <class Body>
    WEFT_DEVICE void each(int count, const Body& body) const {
      WEFT_NO_UNROLL
      for (int i = deep.first * across.step + across.first; i < count; i += across.step * deep.step) body(i);
    }

    /// Neighbouring threads follow the fastest axis.
    template <class Body>
    WEFT_DEVICE void each(const MatrixLayout& layout, const Body& body) const {
      const bool by_rows = layout.row_stride != 1;
      const auto lines = static_cast<int>(by_rows ? layout.rows : layout.columns);
      const auto length = static_cast<int>(by_rows ? layout.columns : layout.rows);
      WEFT_NO_UNROLL
      for (int line = deep.first; line < lines; line += deep.step) {
        WEFT_NO_UNROLL
        for (int i = across.first; i < length; i += across.step) body(by_rows ? line : i, by_rows ? i : line);
      }
    }
  };

  Member member;

  template <class Function, class... Reals>
  static WEFT_DEVICE Real lanewise(const Function& function, Reals... x) {
    return function(x...);
  }

  template <class Body>
  WEFT_DEVICE void each(int count, const Body& body) const {
    member.each(count, body);
    __syncthreads();
  }

  template <class Body>
  WEFT_DEVICE void each_strand(int count, const Body& body) const {
    WEFT_NO_UNROLL
    for (int i = member.across.first; i < count; i += member.across.step) body(i, member.deep);
    __syncthreads();
  }

  template <class Body>
  WEFT_DEVICE void each_member(const Body& body) const {
    body(member);
    __syncthreads();
  }

  static WEFT_DEVICE bool any(Real x) { return __syncthreads_or(x != 0) != 0; }
};

template <class T>
WEFT_KERNEL(max_block_threads)
small_jobs_kernel(const Launch arguments) {
  const SmallJobs& jobs = arguments.jobs;
  const int size = arguments.across * arguments.deep;
  const int own = static_cast<int>(threadIdx.x) / size;
  const int thread = static_cast<int>(threadIdx.x) % size;
  const index_t job = arguments.first_job + index_t{blockIdx.x} * (blockDim.x / size) + own;
  ThreadTeam<T> team;
  team.member = {lesser(job, jobs.count() - 1),
                 job < jobs.count(),
                 {thread % arguments.across, arguments.across},
                 {thread / arguments.across, arguments.deep}};
  run_jobs(team, jobs, shared_memory<T>() + own * (jobs.entries() | 1));
}

}  // namespace

void run_on_gpu(const Evaluation& evaluation, const SmallJobs& jobs, Element element) {
  const DeviceProperties& device = device_properties(evaluation);
  const index_t bytes = (jobs.entries() | 1) * element.size;
  const bool in_pairs = jobs.task == Task::eigh || jobs.task == Task::svd;
  Launch arguments{jobs, 0, 1, 1};
  while (arguments.across < lesser<index_t>(jobs.layout.columns / (in_pairs ? 2 : 1), 32)) arguments.across *= 2;
  // More threads share a job while the batch, or the memory that it needs, would leave a multiprocessor short of them.
  const index_t resident = lesser<index_t>(ceil_div<index_t>(jobs.count(), device.multiprocessors),
                                           static_cast<index_t>(device.shared_per_block) / bytes);
  const auto size = [&] { return arguments.across * arguments.deep; };
  while (resident * size() < enough_threads && size() < max_block_threads && arguments.deep < jobs.main.rows)
    arguments.deep *= 2;
  while (size() < min_block_threads &&
         min_block_threads / size() * bytes > static_cast<index_t>(device.shared_per_block) / 2)
    arguments.deep *= 2;
  const int threads = greater(size(), min_block_threads);
  const int teams = threads / size();
  const index_t jobs_per_launch = max_launch_threads / max_block_threads / 2 * teams;
  for (; arguments.first_job < jobs.count(); arguments.first_job += jobs_per_launch) {
    const index_t blocks = ceil_div<index_t>(lesser(jobs_per_launch, jobs.count() - arguments.first_job), teams);
    const Grid grid{blocks, threads, static_cast<std::size_t>(teams * bytes)};
    element.visit([&]<class T>(T /*type*/) { launch(evaluation, small_jobs_kernel<T>, grid, arguments); });
  }
}

}  // namespace weft::detail::solvers
