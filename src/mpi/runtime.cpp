// Every call into MPI.
#include <mpi.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <exception>

#include "mpi/link.hpp"

namespace weft::detail::mpi {
namespace {

/// MPI counts in `int`, and a reduction may allocate a few times its message.
constexpr index_t longest_message = index_t{1} << 24;

void check(int status, const char* function) {
  if (status == MPI_SUCCESS) return;
  char cause[MPI_MAX_ERROR_STRING] = {};
  int length = 0;
  MPI_Error_string(status, cause, &length);
  fail(function, {"MPI failed (", static_cast<const char*>(cause), ")"});
}

/// What MPI sees of an element: a complex number is two reals, and anything of no kind is bytes.
struct Part {
  MPI_Datatype type;
  int size;
};

Part part_of(NpyType type) {
  if (type.kind == 'f' || type.kind == 'c') {
    const int size = type.kind == 'c' ? type.size / 2 : type.size;
    return {size == sizeof(float) ? MPI_FLOAT : MPI_DOUBLE, size};
  }
  if (type.kind != 'i' && type.kind != 'u') return {MPI_BYTE, 1};
  const MPI_Datatype integers[2][4] = {{MPI_INT8_T, MPI_INT16_T, MPI_INT32_T, MPI_INT64_T},
                                       {MPI_UINT8_T, MPI_UINT16_T, MPI_UINT32_T, MPI_UINT64_T}};
  return {integers[type.kind == 'u' ? 1 : 0][std::countr_zero(static_cast<unsigned>(type.size))], type.size};
}

/// MPI's own extremes keep or lose a NaN by the rank that has it.
template <Combine Extreme>
// NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature
void keep_extreme(void* from, void* to, int* count, MPI_Datatype* type) {
  const auto keep = [&]<class Real>(const Real* theirs, Real* ours) {
    std::transform(theirs, theirs + *count, ours, ours,
                   [](Real a, Real b) { return std::isnan(a) || (Extreme == Combine::min ? a < b : a > b) ? a : b; });
  };
  if (*type == MPI_FLOAT) return keep(static_cast<const float*>(from), static_cast<float*>(to));
  keep(static_cast<const double*>(from), static_cast<double*>(to));
}

bool is_true(int (*query)(int*)) {
  int answer = 0;
  return query(&answer) == MPI_SUCCESS && answer != 0;
}

class MpiLink final : public Link {
 public:
  /// Apart from a constructor, so that the destructor sees a start that fails halfway.
  void start() {
    constexpr const char* function = "Communicator";
    if (is_true(MPI_Finalized)) fail(function, {"MPI has ended, and a process can start it only once"});
    if (!is_true(MPI_Initialized)) {
      int granted = 0;
      check(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &granted), function);
      started_mpi_ = true;
    }
    // A copy, so that our messages never meet the program's own.
    check(MPI_Comm_dup(MPI_COMM_WORLD, &world_), function);
    check(MPI_Comm_set_errhandler(world_, MPI_ERRORS_RETURN), function);
    MPI_Comm_rank(world_, &seat_.rank);
    MPI_Comm_size(world_, &seat_.size);

    MPI_Comm machine = MPI_COMM_NULL;
    check(MPI_Comm_split_type(world_, MPI_COMM_TYPE_SHARED, seat_.rank, MPI_INFO_NULL, &machine), function);
    MPI_Comm_rank(machine, &seat_.local_rank);
    MPI_Comm_size(machine, &seat_.local_size);
    MPI_Comm_free(&machine);

    check(MPI_Op_create(keep_extreme<Combine::min>, 1, &real_min_), function);
    check(MPI_Op_create(keep_extreme<Combine::max>, 1, &real_max_), function);
  }

  ~MpiLink() override {
    if (std::uncaught_exceptions() > exceptions_ || is_true(MPI_Finalized)) return;
    MPI_Op_free(&real_min_);
    MPI_Op_free(&real_max_);
    MPI_Comm_free(&world_);
    if (started_mpi_) MPI_Finalize();
  }

  Seat seat() const override { return seat_; }

  void run(const char* function, const Collective& call, char* data, index_t count) override {
    const Part part = part_of(call.type);
    const index_t bytes = count * call.type.size;
    for (index_t done = 0; done < bytes; done += longest_message) {
      const auto parts = static_cast<int>(std::min(longest_message, bytes - done) / part.size);
      check(exchange(call, data + done, parts, part.type), function);
    }
  }

  void abort(int status) override { MPI_Abort(MPI_COMM_WORLD, status); }

 private:
  MPI_Op operation(const Collective& call) const {
    if (call.combine == Combine::sum) return MPI_SUM;
    if (call.type.kind == 'f') return call.combine == Combine::min ? real_min_ : real_max_;
    return call.combine == Combine::min ? MPI_MIN : MPI_MAX;
  }

  int exchange(const Collective& call, void* data, int count, MPI_Datatype type) const {
    if (call.verb == Verb::broadcast) return MPI_Bcast(data, count, type, call.root, world_);
    if (call.verb == Verb::all_reduce) return MPI_Allreduce(MPI_IN_PLACE, data, count, type, operation(call), world_);
    const bool root = seat_.rank == call.root;
    return MPI_Reduce(root ? MPI_IN_PLACE : data, root ? data : nullptr, count, type, operation(call), call.root,
                      world_);
  }

  MPI_Comm world_ = MPI_COMM_NULL;
  MPI_Op real_min_ = MPI_OP_NULL;
  MPI_Op real_max_ = MPI_OP_NULL;
  Seat seat_;
  bool started_mpi_ = false;
  int exceptions_ = std::uncaught_exceptions();
};

}  // namespace

Handle<Counted> open_link(int launched) {
  if (launched == 1 && !is_true(MPI_Initialized)) return {};
  auto* const link = new MpiLink;
  Handle<Counted> handle(link);
  link->start();
  // Under another MPI's launcher, each process would take itself for the whole job.
  if (const int size = link->seat().size; size < launched) {
    fail("Communicator", {"the launcher started ", launched, " ranks, but MPI sees ", size,
                          "; use the mpirun of the MPI that Weft was built with"});
  }
  return handle;
}

}  // namespace weft::detail::mpi
