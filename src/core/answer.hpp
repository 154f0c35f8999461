/// @file
/// One number that a kernel hands back to the host.
#pragma once

#include "kernels/core/evaluation.hpp"

namespace weft::detail {

/// A word that starts at 0, for a kernel to answer in.
class Answer {
 public:
  using Word = unsigned long long;  // the type that atomic functions take

  explicit Answer(const Evaluation& evaluation)
      : evaluation_(evaluation), buffer_(evaluation.temporary({}, sizeof(Word), "an answer")) {
    evaluation.clear(tensor());
  }

  Word* data() const { return static_cast<Word*>(buffer_->data()); }

  index_t wait() const {
    index_t value = 0;
    transfer(evaluation_.context(), evaluation_.function(), {&value, sizeof(Word), {}}, tensor());
    return value;
  }

 private:
  RawTensor tensor() const { return {data(), sizeof(Word), {}, buffer_.get()}; }

  const Evaluation& evaluation_;
  Handle<Buffer> buffer_;
};

}  // namespace weft::detail
