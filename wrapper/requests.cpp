// The C API's requests.
#include <algorithm>
#include <condition_variable>
#include <map>
#include <mutex>

#include "boundary.hpp"

using namespace clcam;
using namespace clcam::c;

namespace {

/// How far one buffer has come.
struct Outcome {
  bool is_done = false;
  std::exception_ptr error;
  std::optional<HostFence> done_fence;  ///< Made only if the caller asks for its descriptor.
  bool wants_release_fence = false;
  std::optional<UniqueFd> release_fence;  ///< Set once the buffer's work is enqueued.
};

/// The part of a request that its callbacks share, and that so outlives its release.
struct Shared {
  RequestResults results;
  std::int64_t timestamp_ns = 0;
  void* user_data = nullptr;
  clcam_request_callback callback = nullptr;
  std::atomic<bool> is_submitted = false;

  std::mutex mutex;  ///< Guards what follows.
  std::condition_variable changed;
  std::map<int, Outcome> outcomes;  ///< By step.
};

/// One buffer of a request, until it is submitted.
struct Part {
  int step;
  bool is_input;
  std::variant<Frame, ExternalFrame> content{};
  std::shared_ptr<const void> owner{};
  UniqueFd fence{};
  std::optional<Area> crop{};
};

thread_local bool is_in_callback = false;

}  // namespace

struct clcam_request {
  std::shared_ptr<Shared> shared = std::make_shared<Shared>();
  bool is_template = false;
  std::vector<Part> parts{};
  std::vector<Request::Control> controls{};
};

namespace {

clcam_request& unsubmitted(clcam_request* request) {
  if (required(request, "the request").shared->is_submitted)
    fail(Errc::invalid_argument, "the request has been submitted");
  return *request;
}

Part& part_of(clcam_request& request, int step) {
  const auto found = std::ranges::find(request.parts, step, &Part::step);
  if (found == request.parts.end())
    fail(Errc::invalid_argument, "the request has no buffer for step ", step);
  return *found;
}

Part& add_part(clcam_request& request, int step, bool is_input, const clcam_buffer* buffer,
               int fence) {
  if (request.shared->outcomes.contains(step))
    fail(Errc::invalid_argument, "the request has a buffer for step ", step, " already");
  Part part{step, is_input};
  if (!request.is_template) {
    part.content = required(buffer, "the buffer").content;
    part.owner = buffer->owner;
    if (fence != -1) part.fence = UniqueFd::duplicate(fence);
  }
  request.shared->outcomes[step];
  return request.parts.emplace_back(std::move(part));
}

clcam_status add_control(clcam_request* request, int step, const char* name,
                         const std::function<ValueOrNumbers()>& value) {
  return guarded([&] {
    unsubmitted(request).controls.push_back({step, required_text(name, "the name"), value()});
  });
}

/// The callback comes first, so that whoever has waited for the buffer may free what that uses.
void finish(const std::shared_ptr<Shared>& shared, int step, const std::exception_ptr& error) {
  if (shared->callback != nullptr) {
    const clcam_request view{shared};
    is_in_callback = true;
    shared->callback(&view, step, guarded([&] {
      if (error) std::rethrow_exception(error);
    }));
    is_in_callback = false;
  }
  {
    const std::lock_guard lock(shared->mutex);
    Outcome& outcome = shared->outcomes.at(step);
    outcome.is_done = true;
    outcome.error = error;
    if (outcome.done_fence) outcome.done_fence->signal(error);
  }
  shared->changed.notify_all();
}

Port port_of(const Part& part, const std::shared_ptr<Shared>& shared) {
  Port port{part.content};
  port.done = [shared, step = part.step,
               owner = part.owner](const std::exception_ptr& error) mutable {
    owner.reset();
    finish(shared, step, error);
  };
  if (part.fence) port.fence = UniqueFd::duplicate(part.fence.get());
  if (!shared->outcomes.at(part.step).wants_release_fence) return port;
  port.take_release_fence = [shared, step = part.step](UniqueFd fence) {
    const std::lock_guard lock(shared->mutex);
    shared->outcomes.at(step).release_fence = std::move(fence);
    shared->changed.notify_all();
  };
  return port;
}

Request to_cpp(const clcam_request& given) {
  Request request{.input = {},
                  .outputs = {},
                  .controls = given.controls,
                  .timestamp_ns = given.shared->timestamp_ns,
                  .results = given.shared->results};
  for (const Part& part : given.parts) {
    Port port = port_of(part, given.shared);
    if (!part.is_input) {
      request.outputs.push_back({part.step, std::move(port), std::nullopt, part.crop});
    } else if (part.step == CLCAM_INPUT) {
      request.input = std::move(port);
    } else {
      request.further_inputs.push_back({part.step, std::move(port)});
    }
  }
  return request;
}

Outcome& outcome_of(const clcam_request* request, int step) {
  Shared& shared = *required(request, "the request").shared;
  if (!shared.is_submitted || !shared.outcomes.contains(step))
    fail(Errc::invalid_argument, "the request has not been submitted with a buffer for step ",
         step);
  return shared.outcomes.at(step);
}

/// Returns whether the buffer is done, and throws if it failed.
bool wait_until_done(const clcam_request* request, int step, int timeout_ms) {
  const Outcome& outcome = outcome_of(request, step);
  const auto is_done = [&outcome] { return outcome.is_done; };
  std::unique_lock lock(request->shared->mutex);
  if (timeout_ms >= 0) {
    if (!is_done() && timeout_ms > 0)
      request->shared->changed.wait_for(lock, std::chrono::milliseconds(timeout_ms), is_done);
  } else if (is_in_callback && !is_done()) {
    fail(Errc::invalid_argument, "a callback cannot wait for a buffer that is not done");
  } else {
    request->shared->changed.wait(lock, is_done);
  }
  if (outcome.error) std::rethrow_exception(outcome.error);
  return is_done();
}

Results results_of(const clcam_request* request, int step) {
  return required(request, "the request").shared->results.of(step);
}

}  // namespace

clcam_status clcam_request_create(const clcam_buffer* input, int acquire_fence,
                                  clcam_request** request) {
  return create(request, [&] {
    auto made = std::make_unique<clcam_request>();
    add_part(*made, CLCAM_INPUT, true, input, acquire_fence);
    return made.release();
  });
}

clcam_status clcam_request_create_template(clcam_request** request) {
  return create(request, [] { return new clcam_request{.is_template = true}; });
}

clcam_status clcam_request_add_input(clcam_request* request, int step, const clcam_buffer* input,
                                     int acquire_fence) {
  return guarded([&] { add_part(unsubmitted(request), step, true, input, acquire_fence); });
}

clcam_status clcam_request_add_output(clcam_request* request, int step, const clcam_buffer* output,
                                      int acquire_fence, const clcam_rect* crop) {
  return guarded([&] {
    Part& part = add_part(unsubmitted(request), step, false, output, acquire_fence);
    if (crop != nullptr) part.crop = Area::of(Rect{crop->x, crop->y, crop->width, crop->height});
  });
}

clcam_status clcam_request_add_measurement(clcam_request* request, int step) {
  const clcam_buffer none{};
  return clcam_request_add_output(request, step, &none, -1, nullptr);
}

clcam_status clcam_request_set_crop(clcam_request* request, int step, const clcam_area* crop) {
  return guarded([&] {
    const auto [x, y, width, height] = required(crop, "the crop");
    Part& part = part_of(unsubmitted(request), step);
    if (part.is_input) fail(Errc::invalid_argument, "only an output can have a crop");
    part.crop = Area{x, y, width, height};
  });
}

clcam_status clcam_request_set_number(clcam_request* request, int step, const char* name,
                                      double value) {
  return add_control(request, step, name, [&] { return value; });
}

clcam_status clcam_request_set_text(clcam_request* request, int step, const char* name,
                                    const char* value) {
  return add_control(request, step, name,
                     [&] { return std::string(required_text(value, "the value")); });
}

clcam_status clcam_request_set_numbers(clcam_request* request, int step, const char* name,
                                       const double* values, size_t rows, size_t columns) {
  return add_control(request, step, name, [&] { return from_c(values, rows, columns); });
}

clcam_status clcam_request_set_timestamp(clcam_request* request, int64_t nanoseconds) {
  return guarded([&] { unsubmitted(request).shared->timestamp_ns = nanoseconds; });
}

int64_t clcam_request_get_timestamp(const clcam_request* request) {
  return request != nullptr ? request->shared->timestamp_ns : 0;
}

clcam_status clcam_request_set_user_data(clcam_request* request, void* user_data) {
  return guarded([&] { unsubmitted(request).shared->user_data = user_data; });
}

void* clcam_request_get_user_data(const clcam_request* request) {
  return request != nullptr ? request->shared->user_data : nullptr;
}

clcam_status clcam_request_set_callback(clcam_request* request, clcam_request_callback callback) {
  return guarded([&] { unsubmitted(request).shared->callback = callback; });
}

clcam_status clcam_request_want_release_fence(clcam_request* request, int step) {
  return guarded([&] {
    part_of(unsubmitted(request), step);
    request->shared->outcomes.at(step).wants_release_fence = true;
  });
}

clcam_status clcam_chain_prepare_request(clcam_chain* chain, const clcam_request* request) {
  return guarded([&] {
    required(chain, "the chain").chain.prepare(to_cpp(required(request, "the request")));
  });
}

clcam_status clcam_chain_submit(clcam_chain* chain, clcam_request* request) {
  return guarded([&] {
    if (unsubmitted(request).is_template)
      fail(Errc::invalid_argument, "a template cannot be submitted");
    Chain& target = required(chain, "the chain").chain;
    Request work = to_cpp(*request);
    // A callback may come, and release the request, before the chain returns. From here on the
    // chain holds the buffers, and only for as long as it needs them.
    std::vector<Part> parts = std::exchange(request->parts, {});
    request->shared->is_submitted = true;
    try {
      target.submit(std::move(work));
    } catch (...) {
      request->shared->is_submitted = false;
      request->parts = std::move(parts);
      throw;
    }
  });
}

int clcam_request_get_fd(const clcam_request* request, int step) {
  int fd = -1;
  if (request == nullptr || !request->shared->outcomes.contains(step)) return fd;
  guarded([&] {
    const std::lock_guard lock(request->shared->mutex);
    Outcome& outcome = request->shared->outcomes.at(step);
    if (!outcome.done_fence) {
      const HostFence& fence = outcome.done_fence.emplace();
      if (outcome.is_done) fence.signal(outcome.error);
    }
    fd = outcome.done_fence->fd();
  });
  return fd;
}

clcam_status clcam_request_wait(const clcam_request* request, int step, int timeout_ms) {
  bool is_done = false;
  const clcam_status status =
      guarded([&] { is_done = wait_until_done(request, step, timeout_ms); });
  return status != CLCAM_OK || is_done ? status : CLCAM_PENDING;
}

clcam_status clcam_request_take_release_fence(const clcam_request* request, int step, int* fence) {
  return guarded([&] {
    required(fence, "the place for the fence") = -1;
    Outcome& outcome = outcome_of(request, step);
    if (!outcome.wants_release_fence)
      fail(Errc::invalid_argument, "clcam_request_want_release_fence() was not called for step ",
           step);
    std::unique_lock lock(request->shared->mutex);
    request->shared->changed.wait(lock, [&outcome] { return outcome.release_fence.has_value(); });
    *fence = outcome.release_fence.value().release();
    lock.unlock();
    if (*fence == -1) wait_until_done(request, step, -1);
  });
}

clcam_status clcam_request_get_number(const clcam_request* request, int step, const char* name,
                                      double* value) {
  return guarded([&] {
    required(value, "the place for the value") =
        results_of(request, step).number(required_text(name, "the name"));
  });
}

clcam_status clcam_request_get_numbers(const clcam_request* request, int step, const char* name,
                                       double* values, size_t room, size_t* count) {
  return guarded([&] {
    if (room > 0) required(values, "the place for the values");
    const auto all = results_of(request, step).numbers(required_text(name, "the name"));
    required(count, "the place for the count") = all.size();
    std::copy_n(all.begin(), std::min(room, all.size()), values);
  });
}

clcam_status clcam_request_get_warnings(const clcam_request* request, int step,
                                        const char** lines) {
  return guarded([&] { return_lines(results_of(request, step).warnings(), lines); });
}

void clcam_request_release(clcam_request* request) { delete request; }
