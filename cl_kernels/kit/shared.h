// For headers that both the host and the kernels include, so that a struct is written once. Put
// their contents between BEGIN_SHARED and END_SHARED, and use only what C and C++ have in common.
// On the host, float4 and float16 come from device/opencl.hpp.
#pragma once

#ifdef __cplusplus
#define BEGIN_SHARED namespace clcam {
#define END_SHARED }
#else
#define BEGIN_SHARED
#define END_SHARED
#endif
