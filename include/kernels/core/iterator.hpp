/// @file
/// A random-access iterator over a program's values, for the host and for GPU code.
#pragma once

// <span> declares the iterator tags, at a fraction of the cost of <iterator>.
#include <new>
#include <span>

#include "kernels/core/device_view.hpp"
#include "kernels/core/program.hpp"

namespace weft::detail {

/// From a row-major position to the offsets of `Count` operands, through at most `Rank` loops.
///
///     offset = origin + position * stride + sum of (the times that a loop has ended) * (the jump at its end)
///
/// Unlike `Loops`, it is only indexed by constants: algorithms copy their iterators, and a copy that is indexed at run
/// time leaves the registers. `Skips` branches round the loops that the plan does not have.
template <int Count, int Rank, bool Skips>
class RowMajorWalk {
 public:
  RowMajorWalk() = default;

  explicit RowMajorWalk(const Plan& plan) : ends_(plan.rank - 1) {
    for (int loop = 0; loop < ends_; ++loop) loops_[loop].extent = Divider<Word>(plan.extents[loop]);
    for (int k = 0; k < Count; ++k) {
      const index_t* const strides = plan.operands[k].strides;
      origins_[k] = plan.operands[k].offset;
      strides_[k] = strides[0];
      for (int loop = 0; loop < ends_; ++loop) {
        loops_[loop].jumps[k] = strides[loop + 1] - static_cast<Word>(plan.extents[loop]) * strides[loop];
      }
    }
  }

  WEFT_INLINE Array<index_t, Count> offsets(index_t position) const {
    Array<index_t, Count> sums = origins_;
    Word count = position;
    add(sums, strides_, count);
    WEFT_UNROLL
    for (int loop = 0; loop < Rank - 1; ++loop) {
      if (!Skips || loop < ends_) {
        count = loops_[loop].extent.quotient(count);
        add(sums, loops_[loop].jumps, count);
      }
    }
    return sums;
  }

 private:
  using Word = std::uint64_t;  // terms may wrap round, though their sum does not

  struct Loop {
    Divider<Word> extent;
    Array<Word, Count> jumps;
  };

  static WEFT_INLINE void add(Array<index_t, Count>& sums, const Array<Word, Count>& steps, Word count) {
    WEFT_UNROLL
    for (int k = 0; k < Count; ++k) sums[k] = static_cast<index_t>(sums[k] + count * steps[k]);
  }

  int ends_ = 0;
  Array<index_t, Count> origins_{};
  Array<Word, Count> strides_{};
  Loop loops_[greater(Rank - 1, 1)] = {};
};

/// Stands in for the program of a tensor, and gives its elements themselves.
template <class T>
struct InPlace {
  using value_type = std::remove_const_t<T>;
  static constexpr int count = 1;
  T* data;

  WEFT_INLINE T& operator()(const index_t* offsets) const { return aligned_element(data + offsets[0]); }
};

template <class T>
concept PlainWithoutDefault = std::is_trivially_copyable_v<T> && !std::is_default_constructible_v<T>;

/// Algorithms declare and assign iterators, and a lambda that captures allows neither.
template <class T>
struct Reassignable {
  T value;

  Reassignable() = default;
  Reassignable()
    requires PlainWithoutDefault<T>
      : value(__builtin_bit_cast(T, Array<unsigned char, sizeof(T)>())) {}
  explicit Reassignable(const T& initial) : value(initial) {}
  Reassignable(const Reassignable&) = default;
  ~Reassignable() = default;

  WEFT_MAY_CALL_HOST_CODE
  WEFT_INLINE Reassignable& operator=(const Reassignable& other) {
    if (this != &other) {
      value.~T();
      new (&value) T(other.value);
    }
    return *this;
  }
};

template <class Program, int Rank>
class ElementIterator {
 public:
  using iterator_category = std::random_access_iterator_tag;
  using difference_type = index_t;
  using value_type = typename Program::value_type;
  using reference = std::invoke_result_t<const Program&, const index_t*>;
  using pointer = std::add_pointer_t<reference>;

  ElementIterator() = default;
  ElementIterator(const Program& program, const Plan& plan) : program_{program}, walk_(plan) {}

  WEFT_INLINE reference operator[](index_t n) const { return program_.value(walk_.offsets(position_ + n).values); }
  WEFT_INLINE reference operator*() const { return (*this)[0]; }

  WEFT_INLINE ElementIterator& operator+=(index_t n) {
    position_ += n;
    return *this;
  }
  WEFT_INLINE ElementIterator& operator-=(index_t n) { return *this += -n; }
  WEFT_INLINE ElementIterator& operator++() { return *this += 1; }
  WEFT_INLINE ElementIterator& operator--() { return *this -= 1; }
  WEFT_INLINE ElementIterator operator++(int) { return ++*this - 1; }
  WEFT_INLINE ElementIterator operator--(int) { return --*this + 1; }

  friend WEFT_INLINE ElementIterator operator+(ElementIterator at, index_t n) { return at += n; }
  friend WEFT_INLINE ElementIterator operator+(index_t n, ElementIterator at) { return at += n; }
  friend WEFT_INLINE ElementIterator operator-(ElementIterator at, index_t n) { return at -= n; }
  friend WEFT_INLINE index_t operator-(const ElementIterator& a, const ElementIterator& b) {
    return a.position_ - b.position_;
  }

  friend WEFT_INLINE bool operator==(const ElementIterator& a, const ElementIterator& b) { return a - b == 0; }
  friend WEFT_INLINE bool operator!=(const ElementIterator& a, const ElementIterator& b) { return a - b != 0; }
  friend WEFT_INLINE bool operator<(const ElementIterator& a, const ElementIterator& b) { return a - b < 0; }
  friend WEFT_INLINE bool operator>(const ElementIterator& a, const ElementIterator& b) { return a - b > 0; }
  friend WEFT_INLINE bool operator<=(const ElementIterator& a, const ElementIterator& b) { return a - b <= 0; }
  friend WEFT_INLINE bool operator>=(const ElementIterator& a, const ElementIterator& b) { return a - b >= 0; }

 private:
  static constexpr bool is_regular = std::is_copy_assignable_v<Program> && std::is_default_constructible_v<Program>;
  std::conditional_t<is_regular, Slot<0, Program>, Reassignable<Program>> program_{};
  // After a branch, a formula waits for each element's loads before the next one's start. That costs a GPU more than
  // one division does, and less than several.
  RowMajorWalk<Program::count, Rank, std::is_reference_v<reference> || (Rank > 2)> walk_;
  index_t position_ = 0;
};

}  // namespace weft::detail
