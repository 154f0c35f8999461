/// @file
/// Lets a host kernel that is compiled once store through any `Map`.
#pragma once

#include "dsl/lowering.hpp"
#include "kernels/host/consumer.hpp"

namespace weft::detail {

/// Calls `body` with the `HostConsumer` of what an `Op`'s `write` was given for a destination of this rank.
template <class Consumer, class Body>
void with_host_consumer(const Evaluation& evaluation, const Consumer& consumer, int rank, const Body& body) {
  declare_reads(evaluation, consumer);
  const auto program = program_of(consumer);
  const ErasedProgram<std::remove_const_t<decltype(program)>> erased(program);
  Operand operands[decltype(program)::count];
  list_operands(consumer, rank, operands);
  const HostConsumer host_consumer{erased.view(), operands};
  body(host_consumer);
}

}  // namespace weft::detail
