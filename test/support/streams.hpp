/// @file
/// Feeding a signal to a stream whose outputs have the rank of its chunks.
#pragma once

#include <gtest/gtest.h>

#include <random>

#include "dsl/executors.hpp"
#include "dsl/views.hpp"

namespace weft::test {

/// The `total` outputs for the rows of `x`, cut at random into chunks of up to `longest` samples, and then flushed.
/// Each count must be the one that the stream announced.
template <class Exec, class Stream, class T>
auto in_chunks(const Exec& exec, Stream& stream, const Tensor<T, 2>& x, index_t total, index_t longest) {
  auto y = exec.template empty<typename Stream::value_type>({x.shape()[0], total});
  std::mt19937_64 random(longest);
  index_t done = 0;
  const auto room = [&] { return slice(y, range(), range(done, total)); };
  for (index_t at = 0; at < x.shape()[1];) {
    const index_t count = std::min(static_cast<index_t>(random() % (longest + 1)), x.shape()[1] - at);
    const index_t announced = stream.outputs_for(count);
    EXPECT_EQ(stream.process(room(), slice(x, range(), range(at, at + count))).shape()[1], announced);
    done += announced;
    at += count;
  }
  EXPECT_EQ(stream.outputs_on_flush(), total - done);
  EXPECT_EQ(stream.flush(room()).shape()[1], total - done);
  return y;
}

}  // namespace weft::test
