/// @file
/// Buffers that carry blocks between files and an executor while it computes.
#pragma once

#include <type_traits>

#include "dsl/executors.hpp"
#include "dsl/views.hpp"

namespace app {

/// Another executor on the same processor. On a GPU it has its own stream, so that the two can work at once.
inline weft::Gpu another_like(const weft::Gpu& gpu) { return weft::Gpu(gpu.device()); }
inline weft::Host another_like(const weft::Host& cpu) { return weft::Host(cpu.threads()); }

/// Memory of an executor, and the means to move it to or from the host while the executor computes.
template <class Exec, class T>
class Ferry {
 public:
  Ferry(const Exec& exec, weft::index_t size)
      : mover_(another_like(exec)), there_(exec.template empty<T>({size})), here_(there_) {
    if constexpr (std::is_same_v<Exec, weft::Gpu>) here_ = mover_.template pinned<T>({size});
  }

  T* here() const { return here_.data(); }
  const weft::Tensor<T, 1>& there() const { return there_; }

  void send(weft::index_t count) const { move(there_, here_, count); }
  void fetch(weft::index_t count) const { move(here_, there_, count); }

 private:
  void move(const weft::Tensor<T, 1>& to, const weft::Tensor<T, 1>& from, weft::index_t count) const {
    if (to.data() != from.data()) mover_.copy(slice(to, weft::range(0, count)), slice(from, weft::range(0, count)));
  }

  Exec mover_;
  weft::Tensor<T, 1> there_;
  weft::Tensor<T, 1> here_;
};

/// The start of dense memory as another type and shape. It keeps the buffer, by which streams are ordered.
template <class T, std::size_t Rank, class Stored>
weft::Tensor<T, Rank> recast(const weft::Tensor<Stored, 1>& memory, const weft::Shape<Rank>& shape) {
  const auto seen = weft::view(reinterpret_cast<T*>(memory.data()), shape);
  return {seen.data(), shape, seen.strides(), memory.buffer()};
}

}  // namespace app
