/// @file
/// The extension module. `weft/__init__.py` converts types and finds the stream, and this runs the transforms.
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/tuple.h>

#include <variant>

#include "arrays.hpp"
#include "dsl/channelize.hpp"
#include "dsl/conv.hpp"
#include "dsl/sar.hpp"

namespace weft::python {
namespace {

/// The most axes of a signal. The channelizer adds one.
constexpr int signal_rank = max_rank - 1;

struct AnyExecutor {
  std::variant<Host, Gpu> exec;
};

/// Runs `expression` into the array that `allocate` gives for the last `axes` of its shape.
template <class E>
void run(const AnyExecutor& on, const E& expression, std::size_t axes, const nb::callable& allocate) {
  const auto shape = expression.shape();
  nb::list extents;
  for (std::size_t axis = E::rank - axes; axis < E::rank; ++axis) extents.append(shape[axis]);
  const auto array = nb::cast<Output>(allocate(nb::tuple(extents)), false);
  const auto out = tensor_of<typename E::value_type, E::rank>(array);
  const nb::gil_scoped_release other_threads_may_run;
  std::visit([&](const auto& exec) { exec.assign(out, expression); }, on.exec);
}

void channelize(const AnyExecutor& on, const nb::callable& allocate, const Input& x, const Input& h, index_t channels,
                index_t decimation, Channels which) {
  with_filter_types(x, h, [&]<class X, class H> {
    const auto rows =
        channelize_poly(tensor_of<const X, signal_rank>(x), tensor_of<const H, 1>(h), channels, decimation, which);
    run(on, rows, x.ndim() + 1, allocate);
  });
}

/// `axis` counts from the end.
void convolve(const AnyExecutor& on, const nb::callable& allocate, const Input& x, const Input& h, Mode mode,
              int axis) {
  const auto behind = [axis](const Input& operand) { return operand.ndim() == 1 ? -1 - axis : 0; };
  const auto body = [&]<class X, class H> {
    const auto signal = tensor_of<const X, signal_rank>(x, behind(x));
    const auto taps = tensor_of<const H, signal_rank>(h, behind(h));
    run(on, conv(signal, taps, mode, axis), std::max(x.ndim(), h.ndim()), allocate);
  };
  with_filter_types(x, h, body, Pair<std::int64_t, std::int64_t>{});
}

using Point = std::array<double, 3>;
/// Rows, columns, the origin, the row step and the column step.
using Grid = std::tuple<index_t, index_t, Point, Point, Point>;

Vec3 vec3(const Point& point) { return {point[0], point[1], point[2]}; }

/// `pixels` holds heights if there is a grid, and otherwise positions.
void backproject(const AnyExecutor& on, const nb::callable& allocate, const Input& profiles, const Input& positions,
                 const std::optional<Input>& receivers, const Input& ranges, const std::optional<Grid>& grid,
                 const std::optional<Input>& pixels, const Point& up, const SarParams& params) {
  const auto form = [&](const auto& antennas, const auto& places) {
    const auto of_type = [&]<class T>(T /*sample*/) {
      const auto samples = tensor_of<const T, 2>(profiles);
      run(on, sar_bp(samples, antennas, tensor_of<const double, 1>(ranges), places, params), 2, allocate);
    };
    holds<cf64>(profiles) ? of_type(cf64{}) : of_type(cf32{});
  };
  const auto onto = [&](const auto& places) {
    const auto transmitters = tensor_of<const double, 2>(positions);
    receivers ? form(bistatic(transmitters, tensor_of<const double, 2>(*receivers)), places)
              : form(transmitters, places);
  };
  if (!grid) return onto(tensor_of<const double, 3>(pixels.value()));  // NOLINT(bugprone-unchecked-optional-access)
  const auto& [rows, columns, origin, row_step, column_step] = *grid;
  const PixelGrid plane{rows, columns, vec3(origin), vec3(row_step), vec3(column_step)};
  pixels ? onto(terrain(plane, tensor_of<const double, 2>(*pixels), vec3(up))) : onto(plane);
}

AnyExecutor on_stream(int device, std::uintptr_t stream) {
  return {Gpu(device, reinterpret_cast<NativeStream>(stream))};  // NOLINT(performance-no-int-to-ptr): as Python has it
}

void define(nb::module_& module) {
  const nb::exception<Error> error(module, "Error", PyExc_ValueError);
  nb::class_<AnyExecutor>(module, "Executor")
      .def_static("host", [] { return AnyExecutor{Host()}; })
      .def_static("gpu", on_stream);
  nb::enum_<Mode>(module, "Mode").value("full", Mode::full).value("same", Mode::same).value("valid", Mode::valid);
  nb::enum_<Channels>(module, "Channels").value("all", Channels::all).value("non_negative", Channels::non_negative);
  nb::enum_<SarPrecision>(module, "SarPrecision")
      .value("automatic", SarPrecision::automatic)
      .value("mixed", SarPrecision::mixed)
      .value("no_double", SarPrecision::no_double)
      .value("all_double", SarPrecision::all_double);
  nb::class_<SarParams>(module, "SarParams").def(nb::init<double, double, double, int, SarPrecision>());

  using nb::arg;
  module.def("gpu_count", Gpu::count);
  module.def("channelize_poly", channelize);
  module.def("conv", convolve);
  module.def("sar_bp", backproject, arg(), arg(), arg(), arg(), arg().none(), arg(), arg().none(), arg().none(), arg(),
             arg());
}

}  // namespace
}  // namespace weft::python

NB_MODULE(_native, module) { weft::python::define(module); }  // NOLINT: nanobind's macro
