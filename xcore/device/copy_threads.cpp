#include "device/copy_threads.hpp"

#include <algorithm>

#include "device/process.hpp"

namespace clcam {
namespace {

/// With the caller's own, six threads come close to the speed of PCI Express.
constexpr unsigned most_threads = 5;

}  // namespace

CopyThreads::~CopyThreads() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  copy_added_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void CopyThreads::run(std::size_t count, const std::function<void(std::size_t)>& task) {
  if (count == 0) return;
  if (count == 1) return task(0);
  static const unsigned wanted = std::min(std::thread::hardware_concurrency() / 2, most_threads);
  Copy copy{task, count};
  std::unique_lock lock(mutex_);
  while (threads_.size() < wanted)
    threads_.push_back(start_thread("clcam-copy", [this] { serve(); }));
  copies_.push_back(&copy);
  copy_added_.notify_all();
  while (copy.started < count) advance(copy, lock);
  copy_ended_.wait(lock, [&copy] { return copy.ended == copy.count; });
  if (copy.error) std::rethrow_exception(copy.error);
}

void CopyThreads::advance(Copy& copy, std::unique_lock<std::mutex>& lock) {
  const std::size_t number = copy.started++;
  if (copy.started == copy.count) std::erase(copies_, &copy);
  lock.unlock();
  std::exception_ptr error;
  try {
    copy.task(number);
  } catch (...) {
    error = std::current_exception();
  }
  lock.lock();
  if (!copy.error) copy.error = error;
  if (++copy.ended == copy.count) copy_ended_.notify_all();
}

void CopyThreads::serve() {
  std::unique_lock lock(mutex_);
  for (;;) {
    copy_added_.wait(lock, [this] { return closing_ || !copies_.empty(); });
    if (closing_) return;
    advance(*copies_.front(), lock);
  }
}

}  // namespace clcam
