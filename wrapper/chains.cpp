// The C API's chains and requests.
#include <sys/eventfd.h>

#include <atomic>
#include <map>

#include "boundary.hpp"

using namespace clcam;
using namespace clcam::c;

struct clcam_chain {
  std::shared_ptr<Device> device;
  Chain chain;
};

namespace {

/// One buffer of a request. The chain shares it until the buffer is finished with.
struct Slot {
  UniqueFd finished_fd{eventfd(0, EFD_CLOEXEC)};
  std::atomic<bool> finished = false;
  std::exception_ptr error;  ///< Set before `finished`.
};

struct Part {
  clcam_buffer buffer;
  UniqueFd fence;
  std::optional<Rect> crop;
  std::shared_ptr<Slot> slot = std::make_shared<Slot>();

  [[nodiscard]] Port port() const {
    const auto done = [slot = slot, owner = buffer.owner](const std::exception_ptr& error) mutable {
      owner.reset();
      slot->error = error;
      slot->finished = true;
      eventfd_write(slot->finished_fd.get(), 1);
    };
    return {buffer.content, done, fence ? UniqueFd::duplicate(fence.get()) : UniqueFd()};
  }
};

Part make_part(const clcam_buffer* given, int fence, const clcam_rect* crop) {
  const clcam_buffer& buffer = required(given, "the buffer");
  Part part{
      {buffer.content, buffer.owner}, fence != -1 ? UniqueFd::duplicate(fence) : UniqueFd(), {}};
  if (!part.slot->finished_fd) fail_with_errno("cannot create an eventfd");
  if (crop != nullptr) part.crop = {crop->x, crop->y, crop->width, crop->height};
  return part;
}

Chain& chain_of(clcam_chain* handle) { return required(handle, "the chain").chain; }
const Chain& chain_of(const clcam_chain* handle) { return required(handle, "the chain").chain; }

template <class T>
T value_as(const clcam_chain* chain, int step, const char* name) {
  const Value value = chain_of(chain).handler(step).get(required_text(name, "the name"));
  if (!std::holds_alternative<T>(value)) {
    fail(Errc::invalid_argument, name, value.index() == 0 ? " is a number" : " is text");
  }
  return std::get<T>(value);
}

void return_text(std::string value, const char** result) {
  thread_local std::string kept;
  kept = std::move(value);
  *result = kept.c_str();
}

}  // namespace

struct clcam_request {
  std::map<int, Part> parts;  ///< By step.
  bool submitted = false;
};

clcam_status clcam_chain_create(clcam_device* device, const clcam_frame_info* input,
                                clcam_chain** chain) {
  return create(chain, [&] {
    const auto& shared = required(device, "the device").device;
    return new clcam_chain{shared, Chain(shared, from_c(input))};
  });
}

clcam_status clcam_chain_add(clcam_chain* chain, int parent, const char* handler,
                             const clcam_frame_info* output, int* step) {
  return guarded([&] {
    int& result = required(step, "the place for the step");
    result = chain_of(chain).add(parent, required_text(handler, "the handler's name"),
                                 output != nullptr ? from_c(output) : FrameInfo());
  });
}

clcam_status clcam_chain_set_number(clcam_chain* chain, int step, const char* name, double value) {
  return guarded([&] { chain_of(chain).set(step, required_text(name, "the name"), value); });
}

clcam_status clcam_chain_set_text(clcam_chain* chain, int step, const char* name,
                                  const char* value) {
  return guarded([&] {
    chain_of(chain).set(step, required_text(name, "the name"), required_text(value, "the value"));
  });
}

clcam_status clcam_chain_get_number(const clcam_chain* chain, int step, const char* name,
                                    double* value) {
  return guarded(
      [&] { required(value, "the place for the value") = value_as<double>(chain, step, name); });
}

clcam_status clcam_chain_get_text(const clcam_chain* chain, int step, const char* name,
                                  const char** value) {
  return guarded([&] {
    return_text(value_as<std::string>(chain, step, name),
                &required(value, "the place for the value"));
  });
}

clcam_status clcam_chain_take_warnings(clcam_chain* chain, int step, const char** lines) {
  return guarded([&] {
    required(lines, "the place for the lines");
    std::string all;
    for (const auto& warning : chain_of(chain).handler(step).take_warnings()) all += warning + '\n';
    return_text(all, lines);
  });
}

clcam_status clcam_chain_get_frame_info(const clcam_chain* chain, int step,
                                        clcam_frame_info* info) {
  return guarded([&] { to_c(chain_of(chain).info(step), info); });
}

clcam_status clcam_chain_prepare(clcam_chain* chain) {
  return guarded([&] { chain_of(chain).prepare(); });
}
clcam_status clcam_chain_flush(clcam_chain* chain) {
  return guarded([&] { chain_of(chain).flush(); });
}
clcam_status clcam_chain_reset(clcam_chain* chain) {
  return guarded([&] { chain_of(chain).reset(); });
}
void clcam_chain_release(clcam_chain* chain) { delete chain; }

clcam_status clcam_chain_get_statistics(const clcam_chain* chain, int step,
                                        clcam_statistics* statistics) {
  return guarded([&] {
    const Chain& steps = chain_of(chain);
    const Statistics& own =
        step == CLCAM_INPUT ? steps.input_statistics() : *steps.handler(step).statistics();
    clcam_statistics& sum = sized(statistics, "the statistics");
    sum = {sum.struct_size,          own.frames, 0, 0, 0, 0, 0, chain->device->allocations(),
           chain->device->compiles()};
    const auto add = [&sum](const Statistics& part) {
      sum.uploads += part.uploads;
      sum.downloads += part.downloads;
      sum.imports += part.imports;
      sum.mappings += part.mappings;
      sum.kernel_ns += part.kernel_ns;
    };
    add(own);
    for (int each = 1; step == CLCAM_INPUT && each <= steps.steps(); ++each)
      add(*steps.handler(each).statistics());
  });
}

clcam_status clcam_chain_set_profiling(clcam_chain* chain, int enabled) {
  return guarded([&] {
    for (int step = 1; step <= chain_of(chain).steps(); ++step)
      chain->chain.handler(step).set_profiling(enabled != 0);
  });
}

clcam_status clcam_request_create(const clcam_buffer* input, int acquire_fence,
                                  clcam_request** request) {
  return create(request, [&] {
    auto made = std::make_unique<clcam_request>();
    made->parts.emplace(CLCAM_INPUT, make_part(input, acquire_fence, nullptr));
    return made.release();
  });
}

clcam_status clcam_request_add_output(clcam_request* request, int step, const clcam_buffer* output,
                                      int acquire_fence, const clcam_rect* crop) {
  return guarded([&] {
    if (required(request, "the request").submitted)
      fail(Errc::invalid_argument, "the request has been submitted");
    if (!request->parts.emplace(step, make_part(output, acquire_fence, crop)).second) {
      fail(Errc::invalid_argument, "the request has a buffer for step ", step, " already");
    }
  });
}

clcam_status clcam_chain_submit(clcam_chain* chain, clcam_request* request) {
  return guarded([&] {
    if (required(request, "the request").submitted)
      fail(Errc::invalid_argument, "the request has been submitted");
    Request work{request->parts.at(CLCAM_INPUT).port(), {}};
    for (const auto& [step, part] : request->parts) {
      if (step != CLCAM_INPUT) work.outputs.push_back({step, part.port(), part.crop});
    }
    chain_of(chain).submit(std::move(work));
    request->submitted = true;
    // From here on the chain holds the buffers, and only for as long as it needs them.
    for (auto& [step, part] : request->parts) part = {{}, {}, {}, part.slot};
  });
}

int clcam_request_get_fd(const clcam_request* request, int step) {
  if (request == nullptr || !request->parts.contains(step)) return -1;
  return request->parts.at(step).slot->finished_fd.get();
}

clcam_status clcam_request_wait(const clcam_request* request, int step, int timeout_ms) {
  bool finished = false;
  const clcam_status status = guarded([&] {
    if (!required(request, "the request").submitted || !request->parts.contains(step)) {
      fail(Errc::invalid_argument, "the request has not been submitted with a buffer for step ",
           step);
    }
    const Slot& slot = *request->parts.at(step).slot;
    pollfd signal{slot.finished_fd.get(), POLLIN, 0};
    if (!slot.finished) poll_fds({&signal, 1}, timeout_ms);
    finished = slot.finished;
    if (finished && slot.error) std::rethrow_exception(slot.error);
  });
  return status != CLCAM_OK || finished ? status : CLCAM_PENDING;
}

void clcam_request_release(clcam_request* request) { delete request; }
