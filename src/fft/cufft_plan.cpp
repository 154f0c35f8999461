#include "fft/cufft_plan.hpp"

#include <cufftXt.h>

#include "core/context.hpp"
#include "gpu/process_exit.hpp"

namespace weft::detail {
namespace {

void check(const char* function, cufftResult result, const char* action) {
  if (result == CUFFT_ALLOC_FAILED) fail(function, {"cuFFT ran out of memory when it tried to ", action});
  if (result != CUFFT_SUCCESS) fail(function, {"cuFFT could not ", action, ": error ", static_cast<int>(result)});
}

cufftResult make_plan(cufftHandle handle, const CufftPlan::Key& key, std::size_t& work_bytes) {
  const bool single = key.real_size == sizeof(float);
  const cudaDataType real = single ? CUDA_R_32F : CUDA_R_64F;
  const cudaDataType complex = single ? CUDA_C_32F : CUDA_C_64F;
  const int rank = key.lengths.rank();
  long long lengths[] = {key.lengths[0], key.lengths[rank - 1]};
  long long in_extents[] = {lengths[0], key.in.outer};
  long long out_extents[] = {lengths[0], key.out.outer};
  return cufftXtMakePlanMany(handle, rank, lengths, in_extents, key.in.value, key.in.batch,
                             key.kind == FftKind::real_forward ? real : complex, out_extents, key.out.value,
                             key.out.batch, key.kind == FftKind::real_inverse ? real : complex, key.batch, &work_bytes,
                             complex);
}

}  // namespace

CufftPlan::CufftPlan(const Key& key, const Evaluation& evaluation) : device_(evaluation.context().stream().device()) {
  const DeviceGuard guard(device_);
  check(evaluation.function(), cufftCreate(&handle_), "start");
  cufftResult result = cufftSetAutoAllocation(handle_, 0);
  if (result == CUFFT_SUCCESS) result = make_plan(handle_, key, work_bytes_);
  if (result != CUFFT_SUCCESS) cufftDestroy(handle_);
  check(evaluation.function(), result, join({"plan ", key.batch, " transforms of size ", key.lengths}).c_str());
  watch_for_exit<CufftPlan>();
}

CufftPlan::~CufftPlan() {
  if (process_is_exiting) return;
  const DeviceGuard guard(device_);
  cufftDestroy(handle_);
}

void CufftPlan::run(const Evaluation& evaluation, bool inverse, void* out, void* in, void* work) {
  const char* const function = evaluation.function();
  const DeviceGuard guard(device_);
  const std::lock_guard lock(mutex_);
  check(function, cufftSetStream(handle_, evaluation.context().stream().native()), "take its stream");
  if (work_bytes_ > 0) check(function, cufftSetWorkArea(handle_, work), "take its work area");
  check(function, cufftXtExec(handle_, in, out, inverse ? CUFFT_INVERSE : CUFFT_FORWARD), "run");
}

}  // namespace weft::detail
