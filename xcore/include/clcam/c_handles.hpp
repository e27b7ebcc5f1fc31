// For a program that uses both APIs: the same device in each.
#pragma once

#include <memory>

#include "clcam/device.hpp"

struct clcam_device;

namespace clcam {

CLCAM_EXPORT std::shared_ptr<Device> device_of(const clcam_device& handle);
/// A handle for clcam_device_release().
CLCAM_EXPORT clcam_device* new_c_handle(std::shared_ptr<Device> device);

}  // namespace clcam
