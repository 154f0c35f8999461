// Collectives on tensors: the checks, and the way to dense host memory and back.
#include <cstdlib>
#include <functional>

#include "core/context.hpp"
#include "core/dense.hpp"
#include "mpi/link.hpp"

namespace weft {
namespace detail::mpi {
namespace {

/// What the launcher says: Open MPI's, MPICH's, or Slurm's with PMIx. Asking MPI itself would start it.
int launched_ranks() {
  const char* size = std::getenv("OMPI_COMM_WORLD_SIZE");
  if (size == nullptr) size = std::getenv("PMI_SIZE");
  if (size == nullptr && std::getenv("PMIX_RANK") != nullptr) size = std::getenv("SLURM_STEP_NUM_TASKS");
  return size == nullptr ? 1 : greater(static_cast<int>(std::strtol(size, nullptr, 10)), 1);
}

const char* name_of(Verb verb) {
  if (verb == Verb::broadcast) return "broadcast";
  return verb == Verb::reduce ? "reduce" : "all_reduce";
}

/// MPI would hang, or mix up the data.
void require_agreement(Link& link, const char* function, const Collective& call, const Dims& shape) {
  const std::string description = join({function, " ", call.root, " ", static_cast<int>(call.combine), " ",
                                        int{call.type.kind}, " ", call.type.size, " ", shape});
  const auto hash = static_cast<std::int64_t>(std::hash<std::string>{}(description));
  std::int64_t extremes[] = {hash, ~hash};
  link.run(function, {Verb::all_reduce, 0, Combine::max, npy_type<std::int64_t>()}, reinterpret_cast<char*>(extremes),
           2);
  if (extremes[0] != ~extremes[1]) {
    fail(function, {"the ranks differ in the call, its arguments, or the tensor's type or shape; rank ",
                    link.seat().rank, " has shape ", shape});
  }
}

}  // namespace
}  // namespace detail::mpi

using detail::mpi::Link;

Communicator::Communicator() : link_(detail::mpi::open_link(detail::mpi::launched_ranks())) {
  if (link_) seat_ = static_cast<Link&>(*link_).seat();
}

Communicator::~Communicator() = default;

void Communicator::abort(int status) const {
  if (link_) static_cast<Link&>(*link_).abort(status);
  std::_Exit(status);
}

void Communicator::run(const detail::mpi::Collective& call, const detail::RawTensor& x) const {
  using namespace detail;
  using mpi::Verb;
  const char* const function = mpi::name_of(call.verb);
  auto* const link = static_cast<Link*>(link_.get());
  const Dims& shape = x.layout.shape;
  if (size() > 1) mpi::require_agreement(*link, function, call, shape);
  if (call.root < 0 || call.root >= size()) fail(function, {"there is no rank ", call.root, " among ", size()});
  if (call.type.kind == 'c' && call.combine != Combine::sum) fail(function, {"complex numbers have no min or max"});
  const index_t count = x.layout.size();
  if (size() == 1 || count == 0) return;

  const bool root = rank() == call.root;
  const bool gives = call.verb != Verb::broadcast || root;
  const bool takes = call.verb == Verb::all_reduce || (call.verb == Verb::reduce) == root;
  Context& context = context_of(*cpu_.state());
  const Evaluation evaluation(context, function);
  if (context.can_reach(x) && is_dense(x.layout)) {
    evaluation.use(x, takes ? Access::write : Access::read);
    link->run(function, call, static_cast<char*>(x.first()), count);
    return;
  }
  const Temporary dense(evaluation, shape, x.element_size, "a dense copy");
  if (gives) transfer(context, function, dense, x);
  link->run(function, call, static_cast<char*>(dense.first()), count);
  if (takes) transfer(context, function, x, dense);
}

}  // namespace weft
