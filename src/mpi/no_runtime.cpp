// The MPI runtime of a build without one.
#include "mpi/link.hpp"

namespace weft::detail::mpi {

Handle<Counted> open_link(int launched) {
  if (launched == 1) return {};
  fail("Communicator", {"this is one of ", launched,
                        " ranks, but Weft was built without MPI, so each would do all the work; run one process, or "
                        "build with -DWEFT_MPI=ON"});
}

}  // namespace weft::detail::mpi
