#include "sarbp/team.hpp"

#include <iostream>
#include <new>

#include "common/text.hpp"

namespace app {

Team::Team(const std::vector<std::string>& arguments) {
  for (const std::string& argument : arguments) arguments_ += argument + '\0';
}

int Team::run(const std::function<int()>& program) {
  if (leads()) {
    const int status = program();
    if (job_ == 0) ranks_.broadcast(weft::view(&job_, {1}));
    return status;
  }
  ranks_.broadcast(weft::view(&job_, {1}));
  const int status = job_ == 0 ? 0 : program();
  if (status != 0) ranks_.abort(status);
  return 0;
}

void Team::agree_on(const std::string& facts) {
  const std::size_t job = std::hash<std::string>{}(arguments_ + facts) | 1U;
  if (leads()) {
    job_ = job;
    ranks_.broadcast(weft::view(&job_, {1}));
  } else if (job != job_) {
    refuse("its arguments or inputs differ from those of rank 0, but the ranks of a job form one image");
  }
}

void Team::together(const std::function<void()>& work) const {
  try {
    work();
  } catch (const std::exception& error) {
    if (ranks_.size() == 1) throw;
    const char* cause = dynamic_cast<const std::bad_alloc*>(&error) != nullptr ? "out of memory" : error.what();
    std::cerr << text("sarbp: rank ", ranks_.rank(), ": ", cause, '\n');
    ranks_.abort(1);
  }
}

}  // namespace app
