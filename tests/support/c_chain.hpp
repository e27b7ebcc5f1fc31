// The C API, wrapped just enough for tests and benchmarks.
#pragma once

#include <clcam.h>

#include <memory>

#include "clcam/c_handles.hpp"
#include "running.hpp"

namespace clcam::test {

/// Throws what the C API reports.
inline void check(clcam_status status) {
  if (status != CLCAM_OK) throw Error(static_cast<Errc>(status), clcam_last_error());
}

using CBuffer = std::shared_ptr<clcam_buffer>;
using CRequest = std::shared_ptr<clcam_request>;

/// Calls a function that returns a handle through its last argument.
template <class Handle, class Create, class... Arguments>
std::shared_ptr<Handle> created(void (*release)(Handle*), Create create, Arguments... arguments) {
  Handle* handle = nullptr;
  check(create(arguments..., &handle));
  return {handle, release};
}

inline clcam_frame_info c_info(const FrameInfo& info) {
  auto result = CLCAM_INIT(clcam_frame_info);
  result.format = info.format->name.c_str();
  result.width = info.width;
  result.height = info.height;
  if (info.is_data()) std::ranges::copy(info.outer, result.outer);
  info.colorimetry.to_string().copy(result.colorimetry, sizeof result.colorimetry - 1);
  return result;
}

/// The layout of a host frame, in its own memory and in `fd` and `mem` too.
inline clcam_planes c_planes(const HostFrame& host, int fd = -1, _cl_mem* mem = nullptr) {
  auto planes = CLCAM_INIT(clcam_planes);
  planes.count = host.external.info.format->planes();
  for (int p = 0; p < planes.count; ++p) {
    const ExternalPlane& plane = host.external.planes.at(p);
    planes.plane[p] = {std::get<HostMemory>(plane.memory).data,
                       host.bytes.size(),
                       fd,
                       mem,
                       plane.offset,
                       plane.stride};
  }
  return planes;
}

inline CBuffer c_buffer(const HostFrame& host, int fd = -1, _cl_mem* mem = nullptr) {
  const auto info = c_info(host.external.info);
  const auto planes = c_planes(host, fd, mem);
  const auto wrap = fd >= 0          ? clcam_buffer_wrap_dma_buf
                    : mem != nullptr ? clcam_buffer_wrap_cl_mem
                                     : clcam_buffer_wrap_host;
  return created(clcam_buffer_release, wrap, &info, &planes);
}

/// A C handle for the default device, whose programs are then built only once.
inline std::shared_ptr<clcam_device> c_device() {
  return {new_c_handle(device()), clcam_device_release};
}

inline double result_of(const CRequest& request, int step, const char* name) {
  double value = 0;
  check(clcam_request_get_number(request.get(), step, name, &value));
  return value;
}

struct CChain {
  struct Output {
    int step;
    CBuffer buffer;
    int fence = -1;
    const clcam_rect* crop = nullptr;
  };

  explicit CChain(const FrameInfo& input, std::shared_ptr<clcam_device> on = nullptr,
                  clcam_priority priority = CLCAM_PRIORITY_NORMAL)
      : device(on ? std::move(on) : created(clcam_device_release, clcam_device_open, nullptr)) {
    const auto info = c_info(input);
    chain = created(clcam_chain_release, clcam_chain_create_with_priority, device.get(), &info,
                    priority);
  }

  int add(int parent, const char* handler, const FrameInfo& output,
          const Settings& settings = {}) const {
    return add(std::vector{parent}, handler, output, settings);
  }

  int add(const std::vector<int>& parents, const char* handler, const FrameInfo& output,
          const Settings& settings) const {
    const auto info = c_info(output);
    int step = 0;
    check(parents.size() == 1 ? clcam_chain_add(chain.get(), parents[0], handler, &info, &step)
                              : clcam_chain_add_joining(chain.get(), parents.data(), parents.size(),
                                                        handler, &info, &step));
    for (const auto& [name, value] : settings) {
      const auto* written = std::get_if<std::string>(&value);
      check(written != nullptr
                ? clcam_chain_set_text(chain.get(), step, name.c_str(), written->c_str())
                : clcam_chain_set_number(chain.get(), step, name.c_str(), std::get<double>(value)));
    }
    return step;
  }

  /// `adjust` may add to the request before it is submitted.
  [[nodiscard]] CRequest submit(const CBuffer& input, const std::vector<Output>& outputs,
                                int fence = -1,
                                const std::function<void(clcam_request*)>& adjust = {}) const {
    auto request = created(clcam_request_release, clcam_request_create, input.get(), fence);
    for (const Output& o : outputs)
      check(clcam_request_add_output(request.get(), o.step, o.buffer.get(), o.fence, o.crop));
    if (adjust) adjust(request.get());
    check(clcam_chain_submit(chain.get(), request.get()));
    return request;
  }

  /// Submits a request for the results of a step that only measures.
  [[nodiscard]] CRequest measure(const CBuffer& input, int step) const {
    return submit(input, {}, -1, [step](clcam_request* request) {
      check(clcam_request_add_measurement(request, step));
    });
  }

  /// Waits for all outputs, and then throws if one failed.
  CRequest process(const CBuffer& input, const std::vector<Output>& outputs,
                   const std::function<void(clcam_request*)>& adjust = {}) const {
    auto request = submit(input, outputs, -1, adjust);
    for (const Output& o : outputs) clcam_request_wait(request.get(), o.step, -1);
    for (const Output& o : outputs) check(clcam_request_wait(request.get(), o.step, 0));
    return request;
  }

  [[nodiscard]] clcam_statistics statistics(int step = CLCAM_INPUT) const {
    auto result = CLCAM_INIT(clcam_statistics);
    check(clcam_chain_get_statistics(chain.get(), step, &result));
    return result;
  }

  std::shared_ptr<clcam_device> device;
  std::shared_ptr<clcam_chain> chain;
};

}  // namespace clcam::test
