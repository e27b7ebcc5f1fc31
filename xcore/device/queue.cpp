#include "device/queue.hpp"

#include <algorithm>

#include "device/runtime.hpp"

namespace clcam {
namespace {

/// Failures are reported by those who own the commands.
void wait_whatever_the_outcome(const DeviceInfo& info, const Events& events) noexcept try {
  wait_for(info, events);
} catch (const std::exception&) {
}

}  // namespace

Queue::Queue(Runtime& runtime, cl::CommandQueue kernels, std::optional<Priority> priority)
    : runtime(runtime),
      info(runtime.info),
      tuning(runtime.tuning),
      kernels(std::move(kernels)),
      uploads(runtime.context, runtime.device),
      downloads(runtime.context, runtime.device),
      completions(info),
      priority_(priority) {
  if (priority) runtime.precedence.join(*this, *priority);
}

Queue::~Queue() {
  if (priority_) runtime.precedence.leave(*this);
  // A driver that is still working when the process exits may crash. An adopted queue may also
  // hold the application's commands, for which a graph has no business to wait.
  if (runtime.is_adopted && priority_) {
    if (last_() != nullptr) clWaitForEvents(1, &last_());
  } else {
    clFinish(kernels());
  }
  clFinish(uploads());
  clFinish(downloads());
}

std::shared_ptr<Device> Queue::device() const { return runtime.owner.lock(); }

bool Queue::gives_way() const { return priority_ && runtime.precedence.is_outranked(*priority_); }

cl::Event Queue::issue(const Command& command, Events& after, bool is_profiled) {
  if (priority_ && gives_way()) {
    kernels.flush();
    wait_whatever_the_outcome(info, existing({last_}));
    wait_whatever_the_outcome(info, runtime.precedence.frames_above(*priority_));
  }
  cl::Event event;
  if (!is_profiled) {
    command(kernels, &after, &event);
    return last_ = event;
  }
  if (profiled_() == nullptr)
    profiled_ = cl::CommandQueue(runtime.context, runtime.device, CL_QUEUE_PROFILING_ENABLE);
  // A marker and a barrier keep the command's place among the kernels.
  kernels.enqueueMarkerWithWaitList(nullptr, &after.emplace_back());
  kernels.flush();
  command(profiled_, &after, &event);
  profiled_.flush();
  const Events done{event};
  kernels.enqueueBarrierWithWaitList(&done);
  return last_ = event;
}

void Queue::flush() {
  kernels.flush();
  if (priority_) runtime.precedence.note_frame(*this, *priority_, last_);
}

bool Queue::has_or_awaits(const PendingProgram& program) {
  if (is_ready(program)) return true;
  awaited_.push_back(program);
  return false;
}

void Precedence::join(const Queue& queue, Priority priority) {
  const std::lock_guard lock(mutex_);
  members_[&queue].first = priority;
  find_extremes();
}

void Precedence::leave(const Queue& queue) {
  const std::lock_guard lock(mutex_);
  members_.erase(&queue);
  find_extremes();
}

void Precedence::find_extremes() {
  Priority lowest = Priority::high;
  Priority highest = Priority::low;
  for (const auto& [queue, member] : members_) {
    lowest = std::min(lowest, member.first);
    highest = std::max(highest, member.first);
  }
  lowest_ = lowest;
  highest_ = highest;
}

void Precedence::note_frame(const Queue& queue, Priority priority, const cl::Event& last) {
  if (priority <= lowest_) return;
  const std::lock_guard lock(mutex_);
  members_.at(&queue).second = last;
}

Events Precedence::frames_above(Priority priority) {
  const std::lock_guard lock(mutex_);
  Events frames;
  for (const auto& [queue, member] : members_) {
    if (member.first > priority && member.second() != nullptr) frames.push_back(member.second);
  }
  return frames;
}

}  // namespace clcam
