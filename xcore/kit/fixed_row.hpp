// The host side of cl_kernels/kit/scale_fixed.h: a filter along a row of interleaved samples.
#pragma once

#include <optional>
#include <vector>

#include "device/opencl.hpp"
#include "kit/filter_taps.hpp"
#include "kit/scale_plan.h"

namespace clcam {

struct RowShape {
  int step;     ///< The samples in a pixel.
  int inputs;   ///< The pixels in a row of the input,
  int outputs;  ///< and of the output.
};

/// Appends its tables to `words`. None if a row is too short for vectors of `lanes` words, or if
/// the filter is too long or its samples lie too far apart.
std::optional<FixedRow> append_fixed_row(std::vector<cl_int>& words, const FilterTaps& filter,
                                         RowShape shape, int lanes, int weight_point);

}  // namespace clcam
