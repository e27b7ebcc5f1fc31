// Compiling for PoCL in processes of our own.
//
// PoCL compiles one program at a time, and launches no kernel of any thread meanwhile. It also
// compiles each kernel again at its first launch. The program clcam-compile, which is installed
// beside the library, does both for it: on every core, and while frames flow.
#pragma once

#include <optional>
#include <string>

#include "clcam/device.hpp"

namespace clcam {

/// The program's binary. There is none if the device is not PoCL's CPU, if clcam-compile cannot be
/// run, or if the source does not build. Each calling thread keeps a process until it ends.
std::optional<std::string> compile_with_pocl(const DeviceInfo& device, const std::string& code,
                                             const std::string& options);

}  // namespace clcam
