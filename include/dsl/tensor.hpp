/// @file
/// Tensors: strided views of memory.
#pragma once

#include <utility>

#include "dsl/mistaken_members.hpp"
#include "kernels/core/buffer.hpp"
#include "kernels/core/sources.hpp"

namespace weft {

template <class T, int Rank>
class Tensor;

namespace detail {

template <class E>
inline constexpr bool is_tensor = false;
template <class T, int Rank>
inline constexpr bool is_tensor<Tensor<T, Rank>> = true;

/// Whether `From` is a view that converts to the tensor `To` by itself, as a reshaped tensor does.
template <class From, class To>
concept ViewOf = requires(const From& from) { To(from.tensor()); };

template <class From, class To>
concept NeedsEvaluating = Expression<From> && !is_tensor<From> && !ViewOf<From, To>;

/// A `std::vector`, a `std::span` or the like.
template <class C>
concept Contiguous = requires(C& container) {
  container.data();
  container.size();
  container.begin();
};

/// The offset of an element that the host may now touch. Throws if there is no such element, or it is on a GPU.
index_t element_offset(const void* data, Buffer* buffer, const index_t* shape, const index_t* strides,
                       const index_t* indices, int rank);

/// Checks a user's pointer and layout, and finds out what memory the pointer is in.
Handle<Buffer> checked_borrow(const RawTensor& tensor, std::size_t gpu_alignment);

template <class T>
struct Borrowed {
  using type = T;
};
template <ForeignComplex T>
struct Borrowed<T> {
  using type =
      std::conditional_t<std::is_const_v<T>, const Complex<typename T::value_type>, Complex<typename T::value_type>>;
};

}  // namespace detail

/// A handle to a strided array of `Rank` axes. Copies share the elements, which live as long as any handle does.
///
/// Executors make tensors (`empty`, `eval`, `copy`), and `view` borrows them. `T` may be `const`.
/// @ingroup tensors
template <class T, int Rank>
class Tensor : public detail::mistaken::Members<Rank, true> {
  static_assert(Rank >= 0 && Rank <= max_rank, "weft: a tensor has 0 to 8 axes");
  static_assert(std::is_trivially_copyable_v<T>, "weft: a tensor's elements must be trivially copyable");
  static_assert(!detail::ForeignComplex<T>, "weft: use cf32 or cf64 as the element type; view() converts std::complex");

 public:
  using value_type = std::remove_const_t<T>;  ///< The element type.
  static constexpr int rank = Rank;           ///< The number of axes.

  /// A handle to nothing.
  Tensor() = default;

  /// @cond
  Tensor(T* data, const Shape<Rank>& shape, const Shape<Rank>& strides, detail::Handle<detail::Buffer> buffer)
      : data_(data), shape_(shape), strides_(strides), buffer_(std::move(buffer)) {}

  const detail::Handle<detail::Buffer>& buffer() const { return buffer_; }

  template <detail::NeedsEvaluating<Tensor> E>
  Tensor(const E& /*expression*/) {
    static_assert(detail::never<E>, "weft: an expression is lazy; make a tensor of it with executor.eval(expression)");
  }

  using detail::mistaken::Members<Rank, true>::operator();

  template <std::size_t N>
  explicit Tensor(const Extent (& /*shape*/)[N]) {
    static_assert(detail::never<Shape<N>>, "weft: an executor makes tensors; write executor.empty<float>({2, 3})");
  }

  template <class E>
    requires detail::NeedsEvaluating<E, Tensor> || detail::Number<E>
  Tensor& operator=(const E& /*expression*/) & {
    static_assert(detail::never<E>,
                  "weft: assigning an expression with = runs nothing; write executor.assign(tensor, expression)");
    return *this;
  }

  template <class E>
  Tensor& operator=(E&& /*value*/) && {
    static_assert(detail::never<E>,
                  "weft: assigning to a view with = stores nothing; write executor.assign(view, value)");
    return *this;
  }

  Tensor(const Tensor&) = default;
  Tensor(Tensor&& other) noexcept
      : data_(std::exchange(other.data_, nullptr)),
        shape_(other.shape_),
        strides_(other.strides_),
        buffer_(std::move(other.buffer_)) {}
  Tensor& operator=(const Tensor&) & = default;
  Tensor& operator=(Tensor&& other) & noexcept {
    data_ = std::exchange(other.data_, nullptr);
    shape_ = other.shape_;
    strides_ = other.strides_;
    buffer_ = std::move(other.buffer_);
    return *this;
  }
  ~Tensor() = default;
  /// @endcond

  /// A read-only handle to a writable tensor.
  template <class U>
    requires(std::is_const_v<T> && std::is_same_v<U, value_type>)
  Tensor(const Tensor<U, Rank>& other) : Tensor(other.data(), other.shape(), other.strides(), other.buffer()) {}

  /// The tensor that a `reshape` is. Throws if strides cannot express it.
  template <detail::ViewOf<Tensor> Reshaped>
  Tensor(const Reshaped& reshaped) : Tensor(reshaped.tensor()) {}

  /// The extent of each axis.
  const Shape<Rank>& shape() const { return shape_; }

  /// The distance between neighbours along each axis, in elements. It may be negative or 0.
  const Shape<Rank>& strides() const { return strides_; }

  /// The number of elements.
  index_t size() const { return detail::Dims(shape_).product(); }

  /// The address of the element whose indices are all 0.
  T* data() const { return data_; }

  /// Where the elements live.
  Memory memory() const { return buffer_ ? buffer_->memory() : Memory::host; }

  /// One element. Negative indices count from the end. Throws for an index out of range, or device memory.
  template <class... Index>
    requires(std::is_integral_v<Index> && ...)
  T& operator()(Index... indices) const {
    static_assert(sizeof...(Index) == Rank, "weft: give one index for each axis; slice() takes fewer");
    const Shape<Rank> at{static_cast<index_t>(indices)...};
    bool ordinary = data_ != nullptr && memory() == Memory::host;
    for (int axis = 0; axis < Rank; ++axis) ordinary = ordinary && at[axis] >= 0 && at[axis] < shape_[axis];
    if (!ordinary)
      return data_[detail::element_offset(data_, buffer_.get(), shape_.data(), strides_.data(), at.data(), Rank)];
    index_t offset = 0;
    for (int axis = 0; axis < Rank; ++axis) offset += at[axis] * strides_[axis];
    return data_[offset];
  }

 private:
  T* data_ = nullptr;
  Shape<Rank> shape_{};
  Shape<Rank> strides_{};
  detail::Handle<detail::Buffer> buffer_;
};

namespace detail {

template <class T, int Rank>
Layout layout_of(const Tensor<T, Rank>& tensor) {
  return {tensor.shape(), tensor.strides()};
}

template <class T, int Rank>
RawTensor raw(const Tensor<T, Rank>& tensor) {
  return {const_cast<std::remove_const_t<T>*>(tensor.data()), sizeof(T), layout_of(tensor), tensor.buffer().get()};
}

template <class T, int Rank>
Tensor<T, Rank> make_tensor(T* data, const Layout& layout, Handle<Buffer> buffer) {
  return {data != nullptr ? data + layout.offset : nullptr, layout.shape.fixed<Rank>(), layout.strides.fixed<Rank>(),
          std::move(buffer)};
}

/// The whole of a buffer, in row-major order.
template <class T, int Rank>
Tensor<T, Rank> dense_tensor(const Dims& shape, Handle<Buffer> buffer) {
  T* const data = static_cast<T*>(buffer->data());
  return make_tensor<T, Rank>(data, dense_layout("empty", shape), std::move(buffer));
}

}  // namespace detail

/// A tensor over host, pinned or device memory that the caller owns and keeps alive. Strides count
/// elements. `std::complex<float>` is seen as `cf32`, and `std::complex<double>` as `cf64`.
/// @ingroup tensors
template <class T, std::size_t Rank>
auto view(T* data, const Shape<Rank>& shape, const Shape<Rank>& strides) {
  using Element = typename detail::Borrowed<T>::type;
  const Tensor<Element, Rank> unchecked(reinterpret_cast<Element*>(data), shape, strides, {});
  return Tensor<Element, Rank>(
      unchecked.data(), shape, strides,
      detail::checked_borrow(detail::raw(unchecked), detail::gpu_alignment<std::remove_const_t<Element>>));
}

/// A row-major view.
/// @ingroup tensors
template <class T, detail::AnyShape S = Shape<0>>
auto view(T* data, const S& shape) {
  return view(data, shape, detail::dense_layout("view", shape).strides.template fixed<std::tuple_size_v<S>>());
}

/// A row-major view, from a braced list.
/// @ingroup tensors
template <class T, std::size_t Rank>
auto view(T* data, const Extent (&shape)[Rank]) {
  return view(data, detail::to_shape(shape));
}

/// A strided view, from braced lists.
/// @ingroup tensors
template <class T, std::size_t Rank>
auto view(T* data, const Extent (&shape)[Rank], const Extent (&strides)[Rank]) {
  return view(data, detail::to_shape(shape), detail::to_shape(strides));
}

}  // namespace weft
