// What no implementation can beat, measured with OpenCL alone.
#pragma once

#include "rows.hpp"

namespace clcam::bench {

/// `count` launches of a kernel that only reads as many bytes as the row's input has, and writes as
/// many as its output has.
Work copy_limit(const Row& row, int count);
/// An upload of the input and then a download of the output, with pinned memory.
Work bus_limit(const Row& row);

}  // namespace clcam::bench
