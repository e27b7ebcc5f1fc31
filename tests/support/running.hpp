// Running handlers on host pictures.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "clcam/handler.hpp"
#include "files.hpp"

namespace clcam::test {

using Settings = std::vector<std::pair<std::string, Value>>;

/// The default device, opened once.
const std::shared_ptr<Device>& device();

std::unique_ptr<Handler> make(std::string_view type, const Settings& settings = {},
                              const std::shared_ptr<Device>& on = device());

/// One frame from host memory to host memory. Throws if a byte outside the pixels changes, or any
/// byte of the input.
Picture run(Handler& handler, const Picture& in, const FrameInfo& out,
            Layout layout = {.padding = 16, .offset = 16});
Picture run(Handler& handler, const Picture& in);
Picture run(std::string_view type, const Settings& settings, const Picture& in,
            const FrameInfo& out);
Picture run(std::string_view type, const Settings& settings, const Picture& in);

/// The same for several inputs, which count from 0. By default the output is the handler's
/// proposal.
Picture run_joined(Handler& handler, const std::vector<Picture>& inputs,
                   std::optional<FrameInfo> out = {});

/// A frame on the default device, laid out like the host's.
Frame to_device(const HostFrame& host);
Picture from_device(const Frame& frame);

/// Settings with which a handler has work to do. For most, the defaults do.
Settings busy_settings(const HandlerType& type);

/// A parameter's name, which for one that each input has means the first input's.
std::string first_inputs(const Parameter& parameter);

/// NV12, or Bayer for a handler that takes nothing else.
FrameInfo usual_input(std::string_view type, int width, int height);

}  // namespace clcam::test
