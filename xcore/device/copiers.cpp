#include "device/copiers.hpp"

#include <algorithm>

namespace clcam {
namespace {

/// With the caller's own, six threads come close to the speed of PCI Express.
constexpr unsigned most_threads = 5;

}  // namespace

Copiers::~Copiers() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  job_added_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void Copiers::run(std::size_t count, const std::function<void(std::size_t)>& task) {
  if (count == 0) return;
  if (count == 1) return task(0);
  static const unsigned wanted = std::min(std::thread::hardware_concurrency() / 2, most_threads);
  Job job{task, count};
  std::unique_lock lock(mutex_);
  while (threads_.size() < wanted) threads_.emplace_back([this] { serve(); });
  jobs_.push_back(&job);
  job_added_.notify_all();
  while (job.started < count) advance(job, lock);
  job_ended_.wait(lock, [&job] { return job.ended == job.count; });
  if (job.error) std::rethrow_exception(job.error);
}

void Copiers::advance(Job& job, std::unique_lock<std::mutex>& lock) {
  const std::size_t number = job.started++;
  if (job.started == job.count) std::erase(jobs_, &job);
  lock.unlock();
  std::exception_ptr error;
  try {
    job.task(number);
  } catch (...) {
    error = std::current_exception();
  }
  lock.lock();
  if (!job.error) job.error = error;
  if (++job.ended == job.count) job_ended_.notify_all();
}

void Copiers::serve() {
  std::unique_lock lock(mutex_);
  for (;;) {
    job_added_.wait(lock, [this] { return closing_ || !jobs_.empty(); });
    if (closing_) return;
    advance(*jobs_.front(), lock);
  }
}

}  // namespace clcam
