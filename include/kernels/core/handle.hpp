/// @file
/// Shared ownership. It stands in for `std::shared_ptr`, whose header is slow to compile under nvcc.
#pragma once

namespace weft::detail {

/// The base of an object that `Handle`s own together.
class Counted {
 public:
  Counted() = default;
  Counted(const Counted&) = delete;
  Counted& operator=(const Counted&) = delete;
  virtual ~Counted() = default;

  void retain() noexcept { __atomic_add_fetch(&owners_, 1, __ATOMIC_RELAXED); }
  void release() noexcept;
  bool is_shared() const noexcept { return __atomic_load_n(&owners_, __ATOMIC_ACQUIRE) > 1; }

 private:
  long owners_ = 0;
};

/// A thread-safe counted pointer to a `Counted`, which may be null.
template <class T>
class Handle {
 public:
  Handle() = default;
  explicit Handle(T* object) noexcept : object_(object) {
    if (object_ != nullptr) object_->retain();
  }
  Handle(const Handle& other) noexcept : Handle(other.object_) {}
  Handle(Handle&& other) noexcept : object_(other.object_) { other.object_ = nullptr; }
  Handle& operator=(Handle other) noexcept {
    T* const previous = object_;
    object_ = other.object_;
    other.object_ = previous;
    return *this;
  }
  ~Handle() {
    if (object_ != nullptr) object_->release();
  }

  T* get() const noexcept { return object_; }
  T* operator->() const noexcept { return object_; }
  T& operator*() const noexcept { return *object_; }
  explicit operator bool() const noexcept { return object_ != nullptr; }

 private:
  T* object_ = nullptr;
};

}  // namespace weft::detail
