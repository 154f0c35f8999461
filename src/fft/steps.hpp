/// @file
/// What every FFT back end is given: a problem, and a list to add its steps to.
#pragma once

#include <functional>

#include "host/scratch.hpp"
#include "kernels/fft/problem.hpp"

namespace weft::detail {

/// A transform whose input is not empty, and no longer than it needs to be. The input either lies apart from the
/// output, or each of its rows is the start of the output's row.
struct FftProblem : FftSpec {
  RawTensor out;
  RawTensor in;

  int axis() const { return static_cast<int>(axes[axes.rank() - 1]); }
  index_t length() const { return lengths[lengths.rank() - 1]; }
  index_t complex_size() const { return static_cast<index_t>(2 * real_size); }
  bool in_place() const { return in.first() == out.first(); }

  /// As in "real inverse FFT in float of size (4, 6)".
  std::string describe() const;
};

/// Work that is gathered first and run afterwards, so that every plan and temporary exists before anything is written.
class FftSteps {
 public:
  explicit FftSteps(const Evaluation& evaluation) : evaluation_(&evaluation) {}
  FftSteps(const FftSteps&) = delete;
  FftSteps& operator=(const FftSteps&) = delete;
  ~FftSteps();

  const Evaluation& evaluation() const { return *evaluation_; }

  /// A dense tensor that lives as long as the steps.
  RawTensor temporary(const Dims& shape, index_t element_size, const char* purpose);

  /// A step runs in a dry evaluation too, where it must only note what it would do.
  template <class Body>
  void add(const Body& body) {
    *end_ = new (scratch_.take<StepOf<Body>>(1)) StepOf<Body>(body);
    end_ = &(*end_)->next;
  }
  void add_copy(const RawTensor& to, const RawTensor& from);
  void add_clear(const RawTensor& tensor);

  void run() const;

 private:
  // Not `std::function`, which would put each step on the heap, where a stream's steady state must not go.
  struct Step {
    virtual ~Step() = default;
    virtual void run() = 0;
    Step* next = nullptr;
  };

  template <class Body>
  struct StepOf final : Step {
    explicit StepOf(const Body& given) : body(given) {}
    void run() override { body(); }
    Body body;
  };

  const Evaluation* evaluation_;
  Step* first_ = nullptr;
  Step** end_ = &first_;
  Scratch scratch_;
};

using FftBackEnd = std::function<void(FftSteps&, const FftProblem&)>;

/// `run_fft` through a given back end.
void run_fft_with(const FftBackEnd& back_end, const Evaluation& evaluation, const FftSpec& spec, const RawTensor& out,
                  const RawTensor& in);

/// Hands a problem to `back_end` one axis at a time.
void add_each_axis(FftSteps& steps, const FftProblem& problem, const FftBackEnd& back_end);

/// The indices `[first, last)` along one axis.
RawTensor part_of(RawTensor tensor, int axis, index_t first, index_t last);

}  // namespace weft::detail
