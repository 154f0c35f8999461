/// @file
/// Runs the same tests on every executor.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <optional>
#include <string>
#include <vector>

#include "dsl/executors.hpp"

namespace weft::test {

template <class Exec>
class OnExecutor : public testing::Test {
 public:
  static constexpr bool on_gpu = std::is_same_v<Exec, Gpu>;

  Exec& exec() { return *exec_; }  // NOLINT(bugprone-unchecked-optional-access): a test without one is skipped

 protected:
  void SetUp() override {
    if (on_gpu && Gpu::count() == 0) GTEST_SKIP() << "there is no GPU";
    exec_.emplace();
  }

 private:
  std::optional<Exec> exec_;
};

using Executors = testing::Types<Host, Gpu>;

/// The elements of a tensor in any memory, in row-major order.
template <class Stored>
auto elements(const Stored& x) {
  const auto dense = Host{1}.copy(x);
  return std::vector<typename Stored::value_type>(dense.data(), dense.data() + dense.size());
}

/// The values of an expression, in row-major order.
template <class Exec, class E>
auto values(const Exec& exec, const E& x) {
  return elements(exec.eval(x));
}

/// A vector in the executor's memory.
template <class T, class Exec>
Tensor<T, 1> vector_on(const Exec& exec, const std::vector<T>& list) {
  const auto staged = Host{1}.empty<T>({list.size()});
  std::copy(list.begin(), list.end(), staged.data());
  return exec.copy(staged);
}

/// The message of the `Error` that `action` throws.
template <class Action>
std::string error_from(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "nothing was thrown";
}

/// How many lines of an explanation start with `prefix`.
inline int count_lines(const std::string& text, const std::string& prefix) {
  int count = 0;
  for (std::size_t at = 0; at < text.size(); at = text.find('\n', at) + 1) {
    count += text.compare(at, prefix.size(), prefix) == 0 ? 1 : 0;
  }
  return count;
}

}  // namespace weft::test

/// Declares a suite for `TYPED_TEST`, whose tests reach their executor through `this->exec()`.
#define WEFT_TEST_SUITE(Name)                                                                   \
  template <class Exec>                                                                         \
  class Name : public weft::test::OnExecutor<Exec> {}; /* NOLINT(bugprone-macro-parentheses) */ \
  TYPED_TEST_SUITE(Name, weft::test::Executors)

/// Expects an `Error` whose message holds `text`.
#define EXPECT_ERROR(text, ...) \
  EXPECT_THAT(weft::test::error_from([&] { static_cast<void>(__VA_ARGS__); }), testing::HasSubstr(text))
