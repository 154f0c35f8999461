/// @file
/// MPI as `Communicator` sees it. `runtime.cpp` implements it, or `no_runtime.cpp` in a build without MPI.
#pragma once

#include "dsl/mpi.hpp"

namespace weft::detail::mpi {

/// A connection to the other ranks.
class Link : public Counted {
 public:
  virtual Seat seat() const = 0;

  /// Runs the collective in place on dense host memory.
  virtual void run(const char* function, const Collective& call, char* data, index_t count) = 0;

  virtual void abort(int status) = 0;
};

/// `launched` is the number of ranks that the launcher announced, or 1. Null for a process that is alone.
Handle<Counted> open_link(int launched);

}  // namespace weft::detail::mpi
