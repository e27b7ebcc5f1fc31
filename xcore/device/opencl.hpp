// The OpenCL C++ bindings, held to version 1.2, and their errors as ours.
#pragma once

#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_ENABLE_EXCEPTIONS
#include <CL/opencl.hpp>

#include <exception>
#include <string_view>
#include <vector>

#include "clcam/error.hpp"

namespace clcam {

// As kernels name them, for the headers that both sides include.
using float4 = cl_float4;
using float16 = cl_float16;

using Events = std::vector<cl::Event>;

inline cl_float2 floats(double x, double y) {
  return {{static_cast<float>(x), static_cast<float>(y)}};
}

inline cl_float4 floats(double x, double y, double z, double w) {
  return {
      {static_cast<float>(x), static_cast<float>(y), static_cast<float>(z), static_cast<float>(w)}};
}

bool has_extension(const cl::Device& device, std::string_view name);

/// The events that are set.
Events existing(std::initializer_list<cl::Event> events);

/// Names the call and the code. Public entry points turn every cl::Error into this.
Error to_error(const cl::Error& error, SourcePlace place = SourcePlace::here());

/// The exception being handled, with a cl::Error translated.
std::exception_ptr current_error();

/// Whether the command has finished. Throws if it failed.
bool is_complete(const cl::Event& event);

}  // namespace clcam
