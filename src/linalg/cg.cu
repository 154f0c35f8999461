// The scalars of conjugate gradients, on either executor.
#include <cmath>
#include <vector>

#include "analysis/steps.hpp"
#include "kernels/linalg/cg.hpp"
#include "kernels/linalg/product.hpp"
#include "kernels/math/real.hpp"
#include "linalg/batch_index.hpp"
#include "linalg/matrices.hpp"

namespace weft::detail {
namespace {

/// A look at a GPU's progress drains its queue, so it is not taken after every iteration.
constexpr index_t gpu_iterations_per_look = 4;

enum class Status : std::uint8_t { running, solved, indefinite };

/// Squared norms, in a system whose right-hand side is multiplied by `scale`.
struct Residual {
  double now;
  double wanted;
  double scale;
};

struct Advance {
  static constexpr const char* name = "the steps of conjugate gradients";
  CgScalars::Stage stage;
  CgOptions options;
  double max_scale;
  const double* dots;
  double* steps;
  Residual* residuals;
  Status* statuses;

  WEFT_INLINE void operator()(index_t system) const {
    const double dot = dots[system];
    // NaN unless the product is finite. It spreads to the system's solution, which then counts as found.
    const double poison = 0 * dot;
    Residual& residual = residuals[system];
    Status& status = statuses[system];
    steps[system] = 0;
    if (stage == CgScalars::Stage::size) {
      const double bounded = greater(1 / max_scale, lesser(1 / ::sqrt(dot), max_scale));
      const auto exponent = bit_cast<std::uint64_t>(bounded) & bit_cast<std::uint64_t>(infinity<double>);
      steps[system] = residual.scale = bit_cast<double>(exponent);
    } else if (stage == CgScalars::Stage::end) {
      steps[system] = 1 / residual.scale;
    } else if (stage == CgScalars::Stage::start) {
      const double atol = options.atol * residual.scale;
      residual.now = dot;
      residual.wanted = greater(options.rtol * options.rtol * dot, atol * atol);
      status = dot + poison <= residual.wanted ? Status::solved : Status::running;
    } else if (status != Status::running) {
      return;
    } else if (stage == CgScalars::Stage::residual) {
      steps[system] = dot / residual.now;
      residual.now = dot;
      status = dot > residual.wanted ? Status::running : Status::solved;
    } else if (dot + poison <= 0) {
      status = Status::indefinite;
    } else {
      steps[system] = residual.now / (dot + poison);
    }
  }
};

}  // namespace

void check_cg_options(const CgOptions& options) {
  if (options.rtol >= 0 && options.atol >= 0 && options.maxiter >= 0) return;
  fail("cg",
       {"rtol ", options.rtol, ", atol ", options.atol, " and maxiter ", options.maxiter, " must each be at least 0"});
}

Dims cg_shape(const Dims& a, const Dims& b) {
  if (a[a.rank() - 2] != a[a.rank() - 1]) fail("cg", {"the matrices of shape ", a, " are not square"});
  return product_shape("cg", a, b, {false, true});
}

CgScalars::CgScalars(const Evaluation& evaluation, const Dims& shape, bool single, const CgOptions& options)
    : evaluation_(evaluation),
      batch_(first_axes(shape, shape.rank() - 1)),
      max_scale_(single ? 0x1p126 : 0x1p600),
      options_(options) {
  if (options.maxiter == 0) options_.maxiter = 10 * shape[shape.rank() - 1];
  dots_ = evaluation.temporary(batch_, sizeof(double), "dot products");
  steps_ = evaluation.temporary(batch_, sizeof(double), "step lengths");
  residuals_ = evaluation.temporary(batch_, sizeof(Residual), "the residuals' norms");
  statuses_ = evaluation.temporary(batch_, sizeof(Status), "the systems' progress");
}

void CgScalars::advance(Stage stage) const {
  const Advance step{stage,
                     options_,
                     max_scale_,
                     static_cast<const double*>(dots_->data()),
                     static_cast<double*>(steps_->data()),
                     static_cast<Residual*>(residuals_->data()),
                     static_cast<Status*>(statuses_->data())};
  analysis::run_step(evaluation_, batch_.product(), step);
}

bool CgScalars::finished(index_t iterations) const {
  if (evaluation_.dry()) return true;
  const bool is_last = iterations == options_.maxiter;
  if (evaluation_.on_gpu() && iterations % gpu_iterations_per_look != 0 && !is_last) return false;
  const index_t count = batch_.product();
  std::vector<Status> statuses(count);
  const Layout layout = dense_layout("cg", Shape<1>{count});
  transfer(evaluation_.context(), "cg", {statuses.data(), 1, layout}, {statuses_->data(), 1, layout, statuses_.get()});
  bool all_solved = true;
  for (index_t system = 0; system < count; ++system) {
    if (statuses[system] == Status::indefinite) {
      fail("cg", {"the matrix", at_batch_index(batch_, system), " is not positive definite"});
    }
    if (statuses[system] == Status::running && is_last) {
      fail("cg", {"the system", at_batch_index(batch_, system), " did not converge in ", iterations, " iterations"});
    }
    all_solved = all_solved && statuses[system] == Status::solved;
  }
  return all_solved;
}

}  // namespace weft::detail
