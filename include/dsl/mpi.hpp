/// @file
/// Collectives on tensors among the processes of an MPI job. Link `weft::mpi`; `weft.hpp` does not include this.
#pragma once

#include <type_traits>

#include "dsl/executors.hpp"
#include "dsl/npy.hpp"

namespace weft {

/// How a reduction joins the ranks' elements.
/// @ingroup executors
enum class Combine : std::uint8_t {
  sum,  ///< Adds them, in an order that MPI chooses.
  min,  ///< Takes the least, or NaN if there is one. Not for complex numbers.
  max,  ///< Takes the greatest, likewise.
};

namespace detail::mpi {

/// A process's place in its job.
struct Seat {
  int rank = 0;
  int size = 1;
  int local_rank = 0;
  int local_size = 1;
};

enum class Verb : std::uint8_t { broadcast, reduce, all_reduce };

struct Collective {
  Verb verb;
  int root = 0;
  Combine combine = Combine::sum;
  NpyType type{};
};

}  // namespace detail::mpi

/// All the processes that `mpirun` started together, which are called ranks.
///
/// Every rank must make the same calls in the same order, from the thread that made the communicator. Each call works
/// in place on a tensor of any strides in any memory, and is complete when it returns. If the ranks disagree about a
/// call, its shape or its type, it throws on all of them.
/// @ingroup executors
class Communicator {
 public:
  /// Starts MPI, unless the program has. A process that was started alone is rank 0 of 1, and never starts MPI.
  /// Throws in a job of several ranks if Weft was built without MPI.
  Communicator();

  /// @cond
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  /// @endcond

  /// Ends MPI if this one started it, which waits for the other ranks. During an exception it does not, since they
  /// may be waiting for this rank: `mpirun` ends them when the process exits.
  ~Communicator();

  /// This process's number, from 0.
  int rank() const { return seat_.rank; }

  /// The number of ranks.
  int size() const { return seat_.size; }

  /// This process's number among those on its machine, by which it can choose a GPU.
  int local_rank() const { return seat_.local_rank; }

  /// The number of ranks on this machine.
  int local_size() const { return seat_.local_size; }

  /// Gives every rank the elements of rank `root`.
  template <class T, int Rank>
  void broadcast(const Tensor<T, Rank>& x, int root = 0) const {
    run({detail::mpi::Verb::broadcast, root, Combine::sum, {'V', sizeof(T)}}, writable(x));
  }

  /// Combines the ranks' tensors, element by element, into that of rank `root`. The others are unchanged.
  template <class T, int Rank>
  void reduce(const Tensor<T, Rank>& x, Combine combine = Combine::sum, int root = 0) const {
    run({detail::mpi::Verb::reduce, root, combine, number_type<T>()}, writable(x));
  }

  /// The same, into every rank's tensor.
  template <class T, int Rank>
  void all_reduce(const Tensor<T, Rank>& x, Combine combine = Combine::sum) const {
    run({detail::mpi::Verb::all_reduce, 0, combine, number_type<T>()}, writable(x));
  }

  /// Ends every rank at once, with this exit status and without running destructors.
  [[noreturn]] void abort(int status) const;

 private:
  template <class T, int Rank>
  static detail::RawTensor writable(const Tensor<T, Rank>& x) {
    static_assert(!std::is_const_v<T>, "weft: a collective works in place, so it needs a writable tensor");
    return detail::raw(x);
  }

  template <class T>
  static constexpr detail::NpyType number_type() {
    using Plain = std::remove_const_t<T>;
    constexpr bool number = (std::is_arithmetic_v<Plain> && !std::is_same_v<Plain, bool>) ||
                            std::is_same_v<Plain, cf32> || std::is_same_v<Plain, cf64>;
    static_assert(number, "weft: ranks combine integers, float, double, cf32 or cf64; use astype()");
    return detail::npy_type<std::conditional_t<number, Plain, int>>();
  }

  void run(const detail::mpi::Collective& call, const detail::RawTensor& x) const;

  Host cpu_;
  detail::Handle<detail::Counted> link_;  // null for a process that is alone
  detail::mpi::Seat seat_;
};

}  // namespace weft
