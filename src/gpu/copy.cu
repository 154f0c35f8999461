// Copying and clearing on the GPU, for elements of any size.
#include <bit>

#include "core/copy.hpp"
#include "kernels/gpu/elementwise.hpp"

namespace weft::detail {
namespace {

struct alignas(16) Quadword {
  std::uint64_t halves[2];
};

/// The tensor as words, with a further axis across each element's words.
template <class Word>
Dims list_as_words(const RawTensor& tensor, Operand& row) {
  const index_t words = tensor.element_size / static_cast<index_t>(sizeof(Word));
  Layout layout = tensor.layout;
  layout.offset = 0;
  for (int axis = 0; axis < layout.rank(); ++axis) layout.strides[axis] *= words;
  if (words > 1) {
    layout.shape.push_back(words);
    layout.strides.push_back(1);
  }
  row.set(layout, layout.rank(), sizeof(Word), tensor.first());
  return layout.shape;
}

template <class Word>
void move_words(const Evaluation& evaluation, const RawTensor& to, const RawTensor* from) {
  const GpuEvaluation on_gpu{evaluation};
  const MemorySource<Word> destination{reinterpret_cast<Word*>(to.first())};
  Operand operands[2];
  const Dims shape = list_as_words<Word>(to, operands[0]);
  if (from == nullptr) {
    return run_elementwise(on_gpu, shape, {operands, 1}, destination, Program<Constant<Word>, Tuple<>>{});
  }
  list_as_words<Word>(*from, operands[1]);
  const MemorySource<Word> source{reinterpret_cast<Word*>(from->first())};
  run_elementwise(on_gpu, shape, operands, destination,
                  Program<Argument<Word>, Tuple<MemorySource<Word>>>{{}, tuple_of(source)});
}

RawTensor without_first_axis(const RawTensor& tensor, index_t index) {
  RawTensor part = tensor;
  part.layout = {{}, {}, tensor.layout.offset + index * tensor.layout.strides[0]};
  for (int axis = 1; axis < tensor.layout.rank(); ++axis) {
    part.layout.shape.push_back(tensor.layout.shape[axis]);
    part.layout.strides.push_back(tensor.layout.strides[axis]);
  }
  return part;
}

/// Copies, or clears if `from` is null, in the widest words that the element size and the addresses allow.
void move(const Evaluation& evaluation, const RawTensor& to, const RawTensor* from) {
  const auto address = [](const RawTensor& tensor) { return reinterpret_cast<std::uintptr_t>(tensor.first()); };
  const int word = 1 << std::countr_zero(address(to) | address(from != nullptr ? *from : to) | to.element_size | 16U);
  if (word != to.element_size && to.layout.rank() == max_rank) {
    // There is no room for the axis of words.
    for (index_t i = 0; i < to.layout.shape[0]; ++i) {
      const RawTensor part = without_first_axis(from != nullptr ? *from : to, i);
      move(evaluation, without_first_axis(to, i), from != nullptr ? &part : nullptr);
    }
    return;
  }
  if (word == 1) move_words<std::uint8_t>(evaluation, to, from);
  if (word == 2) move_words<std::uint16_t>(evaluation, to, from);
  if (word == 4) move_words<std::uint32_t>(evaluation, to, from);
  if (word == 8) move_words<std::uint64_t>(evaluation, to, from);
  if (word == 16) move_words<Quadword>(evaluation, to, from);
}

}  // namespace

void copy_on_gpu(const Evaluation& evaluation, const RawTensor& to, const RawTensor& from) {
  move(evaluation, to, &from);
}

void clear_on_gpu(const Evaluation& evaluation, const RawTensor& tensor) { move(evaluation, tensor, nullptr); }

}  // namespace weft::detail
