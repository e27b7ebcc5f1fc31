// Makes threads take turns in a driver that is not thread-safe, as OpenCL requires it to be.
#pragma once

#include <CL/cl_icd.h>

namespace shim {

/// Puts one lock around every call in `driver` that clcam makes and that touches shared objects.
/// A wait holds the lock too, so this suits only a driver that runs commands in the waiting thread,
/// as Oclgrind does.
void take_turns(cl_icd_dispatch& driver);

}  // namespace shim
