/// @file
/// How the ranks of a job start together, and end together when one fails.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "dsl/mpi.hpp"

namespace app {

/// Rank 0 checks the arguments, inputs and outputs while the others wait, so that a mistake is reported once. It alone
/// writes, and only after all have finished. A process that was started alone is a team of one.
class Team {
 public:
  explicit Team(const std::vector<std::string>& arguments);

  const weft::Communicator& ranks() const { return ranks_; }
  bool leads() const { return ranks_.rank() == 0; }

  /// Runs this rank's program, and returns its exit status. The others' start when rank 0 calls `agree_on`, if it does.
  int run(const std::function<int()>& program);

  /// Throws on a rank whose arguments or `facts` differ from those of rank 0.
  void agree_on(const std::string& facts);

  /// Does work during which other ranks depend on this one. If it throws, the job ends with its message.
  void together(const std::function<void()>& work) const;

 private:
  weft::Communicator ranks_;
  std::string arguments_;
  std::size_t job_ = 0;  // rank 0's hash of the job; 0 if there is none
};

}  // namespace app
