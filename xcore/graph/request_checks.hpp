// What a chain refuses as soon as a request is submitted.
#pragma once

#include "clcam/chain.hpp"
#include "graph/schedule.hpp"

namespace clcam {

/// Throws unless the request has the buffers that the job needs, each fits its step, and no output
/// would overwrite another buffer.
void check_buffers(const Request& request, const Job& job, const Device& device);

}  // namespace clcam
