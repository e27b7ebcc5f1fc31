// Faults of drivers that keep a test from saying anything about clcam, each as a reduced case.
#pragma once

namespace clcam::test {

/// Mesa's llvmpipe ends a work-item's loops after 65535 turns in all, and reports nothing.
bool driver_cuts_loops_short();

/// Mesa's rusticl keeps a kernel's last arguments alive, which OpenCL forbids.
bool driver_keeps_arguments();

}  // namespace clcam::test
